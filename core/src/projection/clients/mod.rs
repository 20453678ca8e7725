//! One file for each client, and the table that lists them.
//!
//! To add a client, give it a variant of [`Client`], a file here that implements [`Profile`], and
//! a row in the table. The commands take their choices from the table.

mod claude_code;
mod claude_desktop;
mod cline;
mod codex;
mod codex_launch;
mod cursor;
mod gemini;
mod mcporter;
mod openclaw;
mod opencode;
mod vscode;
mod windsurf;
mod zed;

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
    Zed => zed::Zed,
    Cline => cline::Cline,
}

/// The clients that are tried on a file with no mark of its client but its placeholders.
pub(super) const PLAIN_CLIENTS: [Client; 2] = [Client::Cursor, Client::ClaudeCode];
/// The client that is taken for a file without placeholders too. It expands nothing.
pub(super) const PLAINEST_CLIENT: Client = Client::ClaudeDesktop;
