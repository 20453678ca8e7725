//! The keys by which an entry says how its server is reached.

pub(crate) const STDIO_KEYS: [&str; 4] = ["command", "args", "env", "cwd"];
pub(crate) const HTTP_KEYS: [&str; 7] = [
    "url",
    "headers",
    "auth",
    "oauth",
    "sslVerify",
    "clientCert",
    "clientKey",
];

/// An object that has one of these keys is an entry, of ours or of another client's.
pub(crate) const ENTRY_KEYS: [&str; 5] = ["command", "url", "httpUrl", "serverUrl", "baseUrl"];
