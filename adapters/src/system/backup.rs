//! OpenClaw's ring of backups: `.bak`, then `.bak.1` to `.bak.4`.

use std::io;
use std::path::{Path, PathBuf};

use openclaw_mcp_core::Result;

use super::files::{self, StagedFile};

const SLOTS: usize = 5;

/// The name that the newest backup gets.
#[derive(Clone, Copy)]
pub(crate) enum NewestBackup {
    /// `.bak`, as usual.
    Bak = 0,
    /// `.bak.1`, with no `.bak` for a starting Gateway to put back.
    Bak1 = 1,
}

/// The old content of a file, ready to join its ring.
pub(crate) struct Backup {
    file: PathBuf,
    staged: StagedFile,
    slot: usize,
}

impl Backup {
    pub(crate) fn stage(file: &Path, old: &[u8], newest: NewestBackup) -> Result<Self> {
        files::remove_abandoned(&slot_path(file, NewestBackup::Bak as usize));
        files::remove_abandoned(&slot_path(file, NewestBackup::Bak1 as usize));
        let slot = newest as usize;
        let staged = files::stage_at(slot_path(file, slot), old)?;
        Ok(Self {
            file: file.into(),
            staged,
            slot,
        })
    }

    /// Moves the older backups up, the oldest out, and this one in.
    pub(crate) fn commit(self) -> Result<()> {
        let used_slots = (0..SLOTS).filter(|slot| slot_path(&self.file, *slot).exists());
        let moves: Vec<(usize, usize)> = used_slots.zip(self.slot + 1..SLOTS).collect();
        // The oldest moves first, so that no backup replaces one that is still to move.
        for (from, to) in moves.into_iter().rev() {
            if from < to {
                self.move_slot(from, to)?;
            }
        }
        self.staged.rename()?;
        Ok(())
    }

    fn move_slot(&self, from: usize, to: usize) -> Result<()> {
        let source = slot_path(&self.file, from);
        match files::rename(&source, &slot_path(&self.file, to)) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(files::failure("move", &source, &cause))
            }
            _ => Ok(()),
        }
    }
}

fn slot_path(file: &Path, slot: usize) -> PathBuf {
    match slot {
        0 => files::with_suffix(file, ".bak"),
        _ => files::with_suffix(file, &format!(".bak.{slot}")),
    }
}
