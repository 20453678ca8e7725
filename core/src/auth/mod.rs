//! OAuth policy: logging in and out, refreshing tokens, and what is stored for a login.

mod account;
mod begin;
mod client;
mod complete;
mod lenient;
mod login;
mod login_settings;
mod orphans;
mod profile;
mod provider;
mod query;
mod record;
mod refresh;
mod refusal;
mod registration;
mod renaming;
mod retired;
mod status;
mod store_key;
mod token_request;
mod token_set;
mod tokens;

pub use login::{LoginOptions, PendingLogin};
pub(crate) use orphans::forget_orphaned;
pub(crate) use renaming::move_logins;
pub(crate) use retired::{import_retired_file, retired_files};
pub(crate) use status::Logins;
pub use status::{AuthState, AuthStatus};
pub use store_key::Requester;
pub(crate) use tokens::Tokens;

#[cfg(test)]
mod tests;
