//! Variables that change what a program loads or where it connects, and so may not come from just
//! anywhere.

use std::collections::HashSet;
use std::sync::LazyLock;

static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    include_str!("unsafe_variables.txt")
        .split_whitespace()
        .collect()
});
const PREFIXES: [&str; 3] = ["BASH_FUNC_", "DYLD_", "LD_"];

/// Whether OpenClaw drops this name from a stdio server's `env`.
pub(crate) fn is_unsafe_for_servers(name: &str) -> bool {
    let name = name.trim().to_ascii_uppercase();
    NAMES.contains(name.as_str()) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether this name changes what most programs load or whom they trust.
pub(crate) fn steers_programs(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    is_unsafe_for_servers(&name)
        || ["PATH", "HOME", "COMSPEC", "NODE_TLS_REJECT_UNAUTHORIZED"].contains(&name.as_str())
        || name.ends_with("_PROXY")
}

/// Whether a `.env` in the working directory, which any cloned project may bring, is barred from
/// setting this name.
pub(super) fn is_unsafe_from_working_directory(name: &str) -> bool {
    const ENDINGS: [&str; 4] = ["_API_HOST", "_BASE_URL", "_ENDPOINT", "_HOMESERVER"];
    let name = name.to_ascii_uppercase();
    steers_programs(&name)
        || name.starts_with("OPENCLAW_")
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
}
