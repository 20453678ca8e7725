//! Text that must not reach a log, an error or a report.

use std::fmt;

use secrecy::{ExposeSecret, SecretString};

/// A token, a password, or anything that may hold one.
/// It cannot be displayed or serialized, and is wiped on drop.
#[derive(Clone)]
pub struct Secret(SecretString);

impl Secret {
    /// Wraps the text.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into().into())
    }

    /// The text itself, to connect with, store or project.
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

/// Not in constant time: it tells whether two stored values differ, and must not guard access.
impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.expose() == other.expose()
    }
}

impl Eq for Secret {}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(***)")
    }
}

/// 64 hex digits that nobody can guess.
pub fn random_token() -> String {
    format!(
        "{}{}",
        uuid::Uuid::new_v4().simple(),
        uuid::Uuid::new_v4().simple()
    )
}
