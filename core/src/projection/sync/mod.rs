//! Keeps clients' files in step with the registry, and touches only the entries that it wrote.

mod diff;
mod outcome;
mod plan;
mod record;
mod remembered;
mod targets;
mod wanted;
mod written;

use diff::Masking;
pub use outcome::{SyncMode, SyncOptions, SyncOutcome, SyncReport, SyncedEntry, SyncedFile};
use plan::Plan;
use record::{Choice, Record, StoredRecord};
pub use remembered::RememberedFile;
use targets::Target;
use written::digest;

use super::client_file::ClientFile;
use super::draft::{Connecting, Draft};
use super::merge::guarded_in;
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::config::Config;
use crate::handle::OpenClawMcp;

impl OpenClawMcp {
    /// Makes clients' files match the registry, and remembers the choice for each.
    ///
    /// An entry that a sync did not write, or that was changed since, stays as it is. A file that
    /// matches is not written.
    pub async fn sync(&self, options: &SyncOptions) -> Result<SyncReport> {
        let config = self.config().await?;
        self.sync_with(&config, options, Connecting::Allowed).await
    }

    /// Compares every remembered file with the registry. It connects to nothing.
    pub(crate) async fn find_drift(&self, config: &Config) -> Result<SyncReport> {
        let options = SyncOptions {
            mode: SyncMode::Check,
            ..SyncOptions::default()
        };
        self.sync_with(config, &options, Connecting::Forbidden)
            .await
    }

    async fn sync_with(
        &self,
        config: &Config,
        options: &SyncOptions,
        connecting: Connecting,
    ) -> Result<SyncReport> {
        let mut files = Vec::new();
        for target in self.sync_targets(config, options).await? {
            let syncing = self.sync_or_explain(config, &target, options, connecting);
            files.push(syncing.await);
        }
        Ok(SyncReport { files })
    }

    /// A failure becomes the file's `problem`.
    async fn sync_or_explain(
        &self,
        config: &Config,
        target: &Target,
        options: &SyncOptions,
        connecting: Connecting,
    ) -> SyncedFile {
        let outcome = self.sync_target(config, target, options, connecting).await;
        outcome.unwrap_or_else(|error| SyncedFile {
            problem: Some(describe(&error)),
            ..SyncedFile::new(target.client, &target.path)
        })
    }

    async fn sync_target(
        &self,
        config: &Config,
        target: &Target,
        options: &SyncOptions,
        connecting: Connecting,
    ) -> Result<SyncedFile> {
        let stored = StoredRecord::load(&self.ports, target.client, &target.path).await?;
        let mut record = stored.record;
        if options.proxy_program.is_some() {
            record.proxy_program.clone_from(&options.proxy_program);
        }
        let mut warnings = Vec::new();
        let mut draft = None;
        if let Some(choice) = &target.choice {
            if let Some(earlier) = &record.choice
                && earlier != choice
            {
                warnings.push(format!(
                    "This file got {}. From now on it gets {}.",
                    earlier.describe(),
                    choice.describe()
                ));
            }
            let wanted = self.wanted(config, &record, choice, connecting, &mut warnings);
            draft = Some(wanted.await?);
        }

        let mut file = self
            .retrying(|| self.sync_file(config, target, draft.as_ref(), options))
            .await?;
        file.warnings.splice(..0, warnings);
        if let Some(draft) = draft {
            file.omissions = draft.omissions;
        }
        Ok(file)
    }

    /// Fails with `Conflict` if another writer changes the file or its record meanwhile.
    async fn sync_file(
        &self,
        config: &Config,
        target: &Target,
        draft: Option<&Draft<'_>>,
        options: &SyncOptions,
    ) -> Result<SyncedFile> {
        let ports = &*self.ports;
        // The file is read first. Whoever wrote an entry in it has claimed that entry before.
        let file = ClientFile::read(&*ports.host, target.client, &target.path).await?;
        let mut stored = StoredRecord::load(ports, target.client, &target.path).await?;
        let nothing = JsonObject::new();
        let wanted = draft.map_or(&nothing, |draft| &draft.entries);
        let plan = Plan::new(&file.entries, wanted, &stored.record.written);

        let mut report = SyncedFile::new(target.client, &target.path);
        report.entries = plan.outcomes;
        if let Some(draft) = draft {
            if draft.connecting == Connecting::Forbidden {
                judge_live_entries(&mut report.entries, draft, &file.entries, &stored.record);
            }
            for name in guarded_in(&plan.entries, config) {
                report.warnings.push(format!(
                    "The client's own entry \"{name}\" goes around the guards of that server."
                ));
            }
        }
        if options.mode == SyncMode::DryRun {
            let reveals =
                |choice: &Option<Choice>| choice.as_ref().is_some_and(|choice| choice.reveal);
            let masking = if reveals(&target.choice) || stored.record.has_revealed {
                Masking::Revealed
            } else {
                Masking::Usual
            };
            let diff = diff::diff(
                target.client,
                &report.entries,
                &file.entries,
                &plan.entries,
                masking,
            );
            report.diff = Some(diff);
        }
        if options.mode != SyncMode::Write {
            return Ok(report);
        }

        // The entries are claimed before they are written, so that a crash leaves none without owner.
        stored.record.written.claim(&plan.ours);
        stored.record.has_revealed |= target.choice.as_ref().is_some_and(|choice| choice.reveal);
        stored.save(ports).await?;
        file.save(&*ports.host, plan.entries).await?;

        let record = &mut stored.record;
        record.written.settle(&plan.ours, ports.clock.now_ms());
        record.choice.clone_from(&target.choice);
        if options.proxy_program.is_some() {
            record.proxy_program.clone_from(&options.proxy_program);
        }
        if let Some(draft) = draft {
            record.shell = draft.shell.clone();
            let definitions = draft.live_definitions.iter();
            record.live_definitions = definitions
                .map(|(name, definition)| (name.clone(), digest(definition)))
                .collect();
        }
        stored.save(ports).await?;
        Ok(report)
    }
}

/// Judges the entries that take a connection to make by whether anything changed since the last sync.
fn judge_live_entries(
    outcomes: &mut Vec<SyncedEntry>,
    draft: &Draft<'_>,
    found: &JsonObject,
    record: &Record,
) {
    outcomes.retain(|entry| !draft.live_definitions.contains_key(&entry.name));
    for (name, definition) in &draft.live_definitions {
        let found = found.get(name).map(digest);
        let is_ours = found
            .as_ref()
            .is_none_or(|found| record.written.has(name, found));
        let is_as_left = found.as_deref() == record.written.current(name)
            && record.live_definitions.get(name) == Some(&digest(definition));
        if is_ours && !is_as_left {
            outcomes.push(plan::outcome(name, SyncOutcome::Updated));
        }
    }
}

/// The error with the places in a file that it is about, and with its way out.
fn describe(error: &crate::Error) -> String {
    let mut sentences = vec![error.message().to_owned()];
    sentences.extend(error.issues().iter().map(|issue| format!("{issue}.")));
    sentences.extend(error.hint().map(String::from));
    sentences.join(" ")
}

#[cfg(test)]
mod tests;
