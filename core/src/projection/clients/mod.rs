//! One file for each client, and the table that lists them.
//!
//! To add a client, give it a variant of [`Client`], a file here that implements [`Profile`], and
//! a row in the table. The commands take their choices from the table.

mod claude_code;
mod claude_desktop;
mod codex;
mod cursor;
mod gemini;
mod mcporter;
mod openclaw;
mod opencode;
mod vscode;
mod windsurf;

use super::Client;
use super::profile::Profile;

/// Makes both the list and the look-up from one table, so that a missing row does not compile.
macro_rules! table {
    ($($client:ident => $profile:expr,)*) => {
        /// Every client, in the order in which they are shown.
        pub(super) const CLIENTS: &[Client] = &[$(Client::$client),*];

        impl Client {
            pub(super) fn profile(self) -> &'static dyn Profile {
                match self {
                    $(Self::$client => &$profile,)*
                }
            }
        }
    };
}

table! {
    Openclaw => openclaw::Openclaw,
    ClaudeCode => claude_code::ClaudeCode,
    ClaudeDesktop => claude_desktop::ClaudeDesktop,
    Cursor => cursor::Cursor,
    Vscode => vscode::Vscode,
    Windsurf => windsurf::Windsurf,
    Gemini => gemini::Gemini,
    Codex => codex::Codex,
    Opencode => opencode::Opencode,
    Mcporter => mcporter::Mcporter,
}
