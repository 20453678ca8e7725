//! Every rule of openclaw-mcp, free of I/O.
//!
//! [`OpenClawMcp`] is the one handle that callers hold. It reaches the world through the traits in [`ports`];
//! the crate `openclaw-mcp-adapters` implements them for real files, processes and sockets.

mod apps;
mod auth;
mod bridge;
mod config;
mod connections;
mod definition;
mod diagnose;
mod error;
#[cfg(feature = "uniffi")]
mod ffi;
mod handle;
mod json;
pub mod ports;
mod projection;
mod registry;
mod secret;
#[cfg(any(test, feature = "testing"))]
pub mod testing;

// Shared with the project's other crates, and not covered by the stability promise.
#[doc(hidden)]
pub mod json5_text;
#[doc(hidden)]
pub mod network;
#[doc(hidden)]
pub mod proxy;
#[doc(hidden)]
pub mod settings;
#[doc(hidden)]
pub mod sync;
#[doc(hidden)]
pub mod text;

pub use apps::{
    AppRun, AppRunRequest, AppView, Apps, ChatReply, Exposure, LaunchButton, OpenedTicket,
    ReplyContext, SandboxSettings, ViewDescriptor, content_security_policy,
};
pub use auth::{AuthState, AuthStatus, LoginOptions, PendingLogin, Requester};
pub use bridge::{
    Approval, ApprovalKind, Attachment, Bridge, BridgeOptions, Conversation, ConversationQuery,
    Decision, Event, EventKind, EventPage, EventQuery, Gap, MessageAttachments, OpenApprovals,
    OutgoingMessage, PermissionRequest, WaitedEvent,
};
pub use connections::{
    CallListener, Catalog, CatalogTool, Diagnostic, Elicitation, ElicitationAnswer, InspectedTool,
    Inspection, Parameter, Progress, Runtime, RuntimeOptions, typed_arguments,
};
pub use definition::{
    ApprovalMode, CodexSettings, REDACTED, ServerDefinition, ToolFilter, Transport,
};
pub use diagnose::{
    DoctorOptions, DoctorReport, Finding, ListChanged, ProbeReport, ProbedServer, ServerHealth,
    ServerStatus, Severity, StatusReport, ToolSummary,
};
pub use error::{ConfigIssue, Error, ErrorKind, Result};
pub use handle::OpenClawMcp;
pub use json::{RawJson, RawObject};
pub use projection::{
    Client, EnvironmentVariable, FoundConfig, ImportOptions, ImportOutcome, ImportReport,
    ImportedServer, MergeReport, Omission, Projection, ProjectionOptions,
};
pub use registry::{ListedServer, Listing, Probing, Saved, Secrets, ServerPatch, ToolSelection};
pub use secret::Secret;
#[doc(hidden)]
pub use secret::random_token;

#[cfg(feature = "uniffi")]
uniffi::setup_scaffolding!();

/// A JSON object that keeps the order of its keys.
pub type JsonObject = serde_json::Map<String, serde_json::Value>;
