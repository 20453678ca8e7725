//! Every rule of openclaw-mcp, free of I/O.
//!
//! [`OpenClawMcp`] is the one handle that callers hold. It reaches the world through the traits in
//! [`ports`]. The crate `openclaw-mcp-adapters` implements them for real files, processes and
//! sockets.

mod apps;
mod auth;
mod base;
mod bridge;
mod config;
mod connections;
mod definition;
mod diagnose;
#[cfg(feature = "uniffi")]
mod ffi;
mod guard;
mod handle;
#[expect(missing_docs, reason = "its names are those of the MCP specification")]
mod mcp;
pub mod ports;
mod projection;
mod registry;
mod serve;
#[cfg(any(test, feature = "testing"))]
pub mod testing;

pub mod display {
    //! Makes text from users, servers or chats safe to show in a terminal or a log, and writes times.

    pub use crate::base::text::{excerpt, printable, printable_line, timestamp, without_secrets};
}

/// What the adapters and the bindings share with core. It may change in any release, which is why
/// those crates pin this one to an exact version.
#[doc(hidden)]
pub mod internal {
    pub use crate::base::{backoff, long_work, network, sync, text};
    pub use crate::config::json5_text;
    pub use crate::serve::transport;

    pub mod mcp {
        pub use crate::mcp::*;
    }
}

pub use apps::{
    AppRun, AppRunRequest, AppView, Apps, ChatReply, Exposure, LaunchButton, MINI_APP_FRAME_ORIGIN,
    OpenedTicket, ReplyContext, SandboxSettings, ViewDescriptor, content_security_policy,
};
pub use auth::{AuthState, AuthStatus, LoginOptions, PendingLogin, Requester};
pub use base::error::{ConfigIssue, Error, ErrorKind, Result};
pub use base::json::{JsonObject, RawJson, RawObject};
pub use base::secret::{Secret, random_token};
pub use bridge::{
    AgentAnswer, AgentQuestion, Approval, ApprovalKind, Attachment, Bridge, BridgeOptions,
    ChatAnswer, ChatMessage, ChatQuestion, Conversation, ConversationQuery, Decision, Event,
    EventKind, EventPage, EventQuery, Gap, LinkState, LinkStatus, MessageAttachments, MessagePage,
    MessageQuery, NewChat, OpenApprovals, OutgoingMessage, PermissionRequest, Publication,
    PublishOptions, ReceivedFile, SearchQuery, SearchResult, SearchResults, WaitedEvent,
    chat_approver,
};
pub use config::MAX_SECRET_BYTES;
pub use connections::LiveServer;
pub use connections::{
    CallListener, Catalog, CatalogTool, Daemon, Diagnostic, Elicitation, ElicitationAnswer,
    FormValues, InspectedTool, Inspection, ListChanged, Parameter, ProbeReport, ProbedServer,
    Progress, Runtime, RuntimeOptions, SharedServerState, SharedServerStatus, ToolSummary, UserId,
    parse_arguments, typed_arguments,
};
pub use connections::{
    ElicitationHandler, EventHandler, Handlers, HostEvent, Root, RootsHandler, SamplingHandler,
    SamplingRequest,
};
pub use definition::{
    ApprovalMode, CodexSettings, Guards, REDACTED, SandboxGuard, ServerDefinition, Sharing,
    ToolFilter, Transport,
};
pub use diagnose::{
    DoctorOptions, DoctorReport, Finding, Overview, OverviewRow, ServerHealth, ServerStatus,
    Severity, StatusReport,
};
pub use guard::{PinChange, PinChangeKind};
pub use handle::OpenClawMcp;
pub use ports::{ActivityQuery, ActivityRecord, LogLine, LogQuery};
pub use projection::RememberedFile;
pub use projection::{
    Client, EnvironmentVariable, FoundConfig, ImportOptions, ImportOutcome, ImportReport,
    ImportedServer, MergeReport, MergedEntry, Omission, Projection, ProjectionOptions,
    SnippetOptions, SyncMode, SyncOptions, SyncOutcome, SyncReport, SyncedEntry, SyncedFile,
};
pub use registry::{
    ChangedValue, GuardChange, GuardReport, HistoryEntry, IndexInput, IndexMatch, IndexMatches,
    IndexRecord, IndexSource, ListedServer, Listing, NewServer, Probing, Saved, Secrets,
    SectionText, ServerPatch, ToolSelection, Undone,
};
pub use registry::{FormEdit, OnConflict, SectionEdit, ServerForm, parse_headers, parse_variables};
pub use registry::{PinReview, SavedSecret, SecretKind, SecretListing, StoredSecret};
pub use serve::{BridgeServerOptions, CallRecord, McpServer, ProxyOptions, ServerObserver};

#[cfg(feature = "uniffi")]
uniffi::setup_scaffolding!();
