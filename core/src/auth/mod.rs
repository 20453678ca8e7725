//! OAuth policy: logging in and out, refreshing under the lease, and what a config change orphans.

mod account;
mod login;
mod orphans;
mod profile;
mod record;
mod retired;
mod status;
mod tokens;

pub use account::Requester;
pub use login::{LoginOptions, PendingLogin};
pub(crate) use orphans::forget_orphaned;
pub(crate) use retired::{import_retired_file, retired_files};
pub(crate) use status::Logins;
pub use status::{AuthState, AuthStatus};
pub(crate) use tokens::Tokens;

#[cfg(test)]
mod tests;
