//! What every sandbox opens: the system's programs, libraries and settings.

use std::path::Path;

use super::access::Access;
use crate::Result;

/// The list is for Linux and macOS alike. What a system lacks is passed over.
const READABLE: &[&str] = &[
    "/Applications",
    "/Library/Apple",
    "/Library/Developer",
    "/Library/Fonts",
    "/Library/Frameworks",
    "/Library/Java",
    "/Library/Keychains/System.keychain",
    "/Library/Preferences",
    "/System/Cryptexes",
    "/System/Library",
    "/System/Volumes/Preboot/Cryptexes",
    "/bin",
    "/dev/random",
    "/dev/urandom",
    "/etc",
    "/gnu/store",
    "/home/linuxbrew/.linuxbrew",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/opt",
    "/private/var/db/timezone",
    "/private/var/select",
    "/proc",
    "/sbin",
    "/snap",
    "/sys",
    "/usr",
    "/var/cache/fontconfig",
    "/var/lib/ca-certificates",
    // `/etc/resolv.conf` is often a link. The file behind it is replaced when the network changes.
    "/run/NetworkManager",
    "/run/resolvconf",
    "/run/systemd/resolve",
    "/etc/resolv.conf",
];

const WRITABLE: &[&str] = &["/dev/full", "/dev/null", "/dev/zero"];

pub(super) async fn open(access: &mut Access<'_>) -> Result<()> {
    let host = access.host;
    for path in WRITABLE {
        access
            .writable
            .extend(host.real_path(Path::new(path)).await?);
    }
    let mut pending = Vec::new();
    for path in READABLE {
        pending.extend(host.real_path(Path::new(path)).await?);
    }
    while let Some(real) = pending.pop() {
        if !access.holds_closed(&real) {
            access.open_for_reading(real);
        } else if !access.is_closed(&real) {
            // A service's home may lie in `/opt`, and its config in `/etc`. All beside it is opened.
            for entry in host.list_directory(&real).await {
                let is_link = host.real_path(&entry).await?.as_ref() != Some(&entry);
                if !is_link && !access.is_beside_config(&entry) {
                    pending.push(entry);
                }
            }
        }
    }
    Ok(())
}
