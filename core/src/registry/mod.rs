//! Reads and edits `mcp.servers`.

mod adding;
mod draft;
mod edit;
mod editor;
mod form;
mod form_lines;
mod guard;
mod guard_change;
mod hiding;
mod history;
mod index;
mod list;
mod losses;
mod origins;
mod pairs;
mod patch;
mod rename;
mod stored_secrets;
mod tool_switch;
mod undo;
mod versions;
mod write;

pub use adding::NewServer;
pub use draft::OnConflict;
pub(crate) use edit::servers_mut;
pub(crate) use editor::revision_of;
pub use editor::{SectionEdit, SectionText};
pub use form::{FormEdit, ServerForm};
pub use form_lines::{parse_headers, parse_variables};
pub use guard::{GuardReport, PinReview};
pub use guard_change::GuardChange;
pub use history::{ChangedValue, HistoryEntry};
pub use index::{IndexInput, IndexMatch, IndexMatches, IndexRecord, IndexSource};
pub use list::{ListedServer, Listing, Secrets};
pub use patch::{ServerPatch, ToolSelection};
pub use stored_secrets::{SavedSecret, SecretKind, SecretListing, StoredSecret};
pub use undo::Undone;
pub use write::{Probing, Saved};

#[cfg(test)]
mod tests;
