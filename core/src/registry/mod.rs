//! Reads and edits `mcp.servers`.

mod edit;
mod editor;
mod guard;
mod guard_change;
mod list;
mod patch;
mod stored_secrets;
mod tool_switch;
mod write;

pub(crate) use edit::servers_mut;
pub use editor::SectionText;
pub use guard::GuardReport;
pub use guard_change::GuardChange;
pub use list::{ListedServer, Listing, Secrets};
pub use patch::{ServerPatch, ToolSelection};
pub use stored_secrets::{SavedSecret, SecretKind, SecretListing, StoredSecret};
pub use write::{Probing, Saved};

#[cfg(test)]
mod tests;
