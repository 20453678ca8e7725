//! OpenClaw's ring of backups: `.bak`, then `.bak.1` to `.bak.4`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use openclaw_mcp_core::Result;

use super::files::{self, StagedFile};

const SLOTS: usize = 5;

/// The old content of a file, ready to join its ring.
pub(crate) struct Backup {
    file: PathBuf,
    staged: StagedFile,
    slot: usize,
}

impl Backup {
    pub(crate) fn stage(file: &Path, old: &[u8], leaves_first_slot_empty: bool) -> Result<Self> {
        (0..2).for_each(|slot| files::remove_abandoned(&slot_path(file, slot)));
        let slot = usize::from(leaves_first_slot_empty);
        Ok(Self {
            file: file.into(),
            staged: files::stage_at(slot_path(file, slot), old)?,
            slot,
        })
    }

    /// Moves the older backups up, the oldest out, and this one in.
    pub(crate) fn commit(self) -> Result<()> {
        let kept: Vec<usize> = (0..SLOTS)
            .filter(|slot| slot_path(&self.file, *slot).exists())
            .collect();
        let moves = kept
            .into_iter()
            .zip(self.slot + 1..SLOTS)
            .filter(|(from, to)| from < to);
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
    if cause.kind() == io::ErrorKind::NotFound {
        Ok(())
    } else {
        Err(cause)
    }
}

fn slot_path(file: &Path, slot: usize) -> PathBuf {
    files::with_suffix(
        file,
        &if slot == 0 {
            ".bak".into()
        } else {
            format!(".bak.{slot}")
        },
    )
}
