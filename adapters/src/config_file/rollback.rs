//! A starting Gateway that finds its config at under half of the last size it saw takes it for
//! damaged, and puts `.bak` back. After a deliberate removal the ring of backups therefore starts
//! at `.bak.1`, and there is no `.bak` to put back.

use std::path::Path;

const SMALLEST_WATCHED_SIZE: usize = 512;

/// Whether a Gateway would undo the step from `old_size` to `new_size`.
/// It may last have seen a larger file still.
pub(super) fn risks_rollback(
    config: &Path,
    state_dir: &Path,
    old_size: usize,
    new_size: usize,
) -> bool {
    let baseline = old_size.max(size_last_seen_by_openclaw(config, state_dir).unwrap_or(0));
    baseline >= SMALLEST_WATCHED_SIZE && new_size < baseline / 2
}

#[cfg(feature = "sqlite")]
fn size_last_seen_by_openclaw(config: &Path, state_dir: &Path) -> Option<usize> {
    let query =
        "SELECT last_known_good_json ->> 'bytes' FROM config_health_entries WHERE config_path = ?1";
    let size =
        crate::sqlite::state_database(state_dir).read_now("config_health_entries", |connection| {
            Ok(connection
                .query_row(query, [config.to_str()], |row| row.get::<_, u32>(0))
                .ok())
        });
    size.ok()??.try_into().ok()
}

#[cfg(not(feature = "sqlite"))]
fn size_last_seen_by_openclaw(_config: &Path, _state_dir: &Path) -> Option<usize> {
    None
}
