//! Reports the synced files that no longer match the registry.

use super::{Finding, Severity};
use crate::base::text::excerpt;
use crate::config::Config;
use crate::handle::OpenClawMcp;
use crate::ports::ClientAction;
use crate::projection::SyncedFile;

const MAX_NAMES_LENGTH: usize = 200;

impl OpenClawMcp {
    pub(super) async fn drift_findings(&self, config: &Config) -> Vec<Finding> {
        if self.ports.sync.is_none() {
            return Vec::new();
        }
        match self.find_drift(config).await {
            Ok(report) => report
                .files
                .iter()
                .filter_map(|file| self.drift_of(file))
                .collect(),
            Err(error) => vec![Finding::of_error(Severity::Warning, &error)],
        }
    }

    fn drift_of(&self, file: &SyncedFile) -> Option<Finding> {
        let subject = format!("The config of {} at {}", file.client, file.path);
        if let Some(problem) = &file.problem {
            let message = format!("{subject} cannot be compared with the registry. {problem}");
            return Some(Finding::new(Severity::Warning, message));
        }
        let drifted = file.entries.iter().filter(|entry| entry.has_drift());
        let names: Vec<&str> = drifted.map(|entry| entry.name.as_str()).collect();
        if names.is_empty() {
            return None;
        }
        let names = excerpt(&names.join(", "), MAX_NAMES_LENGTH);
        let message = format!("{subject} does not match the registry: {names}.");
        let mut hint = self.ports.hint(ClientAction::Sync);
        if file.entries.iter().any(|entry| entry.conflicts) {
            hint.push_str(" An entry that you made or changed stays until you delete it there.");
        }
        Some(Finding::new(Severity::Warning, message).with_hint(hint))
    }
}
