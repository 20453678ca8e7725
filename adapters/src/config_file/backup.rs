//! OpenClaw's ring of backups: `.bak`, then `.bak.1` to `.bak.4`.
//!
//! A starting Gateway that finds its config at under half of the last size it saw takes it for damaged, and puts `.bak`
//! back. After a deliberate removal the ring therefore starts at `.bak.1`, and there is no `.bak` to put back.

use std::path::{Path, PathBuf};
use std::{fs, io};

use openclaw_mcp_core::Result;

use crate::system::files::{self, StagedFile};

const SLOTS: usize = 5;
const SMALLEST_WATCHED_SIZE: usize = 512;

/// The old content of a file, ready to join its ring.
pub(super) struct Backup {
    file: PathBuf,
    staged: StagedFile,
    slot: usize,
}

impl Backup {
    pub(super) fn stage(file: &Path, old: &[u8], risks_rollback: bool) -> Result<Self> {
        (0..2).for_each(|slot| files::remove_abandoned(&slot_path(file, slot)));
        let slot = usize::from(risks_rollback);
        Ok(Self { file: file.into(), staged: files::stage_at(slot_path(file, slot), old)?, slot })
    }

    /// Moves the older backups up, the oldest out, and this one in.
    pub(super) fn commit(self) -> Result<()> {
        let kept: Vec<usize> = (0..SLOTS).filter(|slot| slot_path(&self.file, *slot).exists()).collect();
        let moves = kept.into_iter().zip(self.slot + 1..SLOTS).filter(|(from, to)| from < to);
        for (from, to) in moves.collect::<Vec<_>>().into_iter().rev() {
            let from = slot_path(&self.file, from);
            fs::rename(&from, slot_path(&self.file, to))
                .or_else(ignore_missing)
                .map_err(|cause| files::failure("move", &from, &cause))?;
        }
        self.staged.rename().map(drop)
    }
}

fn ignore_missing(cause: io::Error) -> io::Result<()> {
    if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) }
}

fn slot_path(file: &Path, slot: usize) -> PathBuf {
    files::with_suffix(file, &if slot == 0 { ".bak".into() } else { format!(".bak.{slot}") })
}

/// Whether a Gateway would undo the step from `old_size` to `new_size`. It may last have seen a larger file still.
pub(super) fn risks_rollback(config: &Path, state_dir: &Path, old_size: usize, new_size: usize) -> bool {
    let baseline = old_size.max(size_last_seen_by_openclaw(config, state_dir).unwrap_or(0));
    baseline >= SMALLEST_WATCHED_SIZE && new_size < baseline / 2
}

#[cfg(feature = "sqlite")]
fn size_last_seen_by_openclaw(config: &Path, state_dir: &Path) -> Option<usize> {
    let query = "SELECT last_known_good_json ->> 'bytes' FROM config_health_entries WHERE config_path = ?1";
    let size = crate::sqlite::state_database(state_dir).read_now("config_health_entries", |connection| {
        Ok(connection.query_row(query, [config.to_str()], |row| row.get::<_, u32>(0)).ok())
    });
    size.ok()??.try_into().ok()
}

#[cfg(not(feature = "sqlite"))]
fn size_last_seen_by_openclaw(_config: &Path, _state_dir: &Path) -> Option<usize> {
    None
}
