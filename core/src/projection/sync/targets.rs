//! Decides which files a sync is about, and what each should get.

use std::path::PathBuf;

use super::record::{Choice, Record, StoredRecord};
use super::{SyncMode, SyncOptions};
use crate::base::error::{Error, ErrorKind, Result};
use crate::config::Config;
use crate::handle::OpenClawMcp;
use crate::ports::PathKind;
use crate::projection::Client;

/// The most files that are kept in step.
const MAX_FILES: usize = 1000;

pub(super) struct Target {
    pub client: Client,
    pub path: PathBuf,
    /// `None` takes our entries out.
    pub choice: Option<Choice>,
}

impl Target {
    pub(super) fn remembered(record: &Record, options: &SyncOptions) -> Self {
        Self {
            client: record.client,
            path: record.path.clone(),
            choice: if options.remove {
                None
            } else {
                record.choice.clone()
            },
        }
    }
}

impl SyncOptions {
    fn chooses_servers(&self) -> bool {
        !self.groups.is_empty() || self.agent.is_some() || self.via_proxy || self.reveal
    }

    fn chooses_file(&self) -> bool {
        self.project.is_some() || self.file.is_some()
    }

    fn check(&self) -> Result<()> {
        let problem = if self.clients.is_empty() && (self.chooses_servers() || self.chooses_file())
        {
            "Name the clients that this choice is for."
        } else if self.file.is_some() && self.clients.len() > 1 {
            "A file belongs to one client, so name only that one."
        } else if self.remove && self.chooses_servers() {
            "Removing takes out all our entries, so it takes no choice of servers."
        } else {
            return Ok(());
        };
        Err(Error::invalid_input(problem))
    }
}

impl OpenClawMcp {
    /// Fails, before any file is touched, if the options are wrong for one of the clients.
    pub(super) async fn sync_targets(
        &self,
        config: &Config,
        options: &SyncOptions,
    ) -> Result<Vec<Target>> {
        options.check()?;
        config.selected_entries(&[], &options.groups)?;
        let records = StoredRecord::load_all(&self.ports).await?;
        let remembered = records.iter().filter(|record| {
            let choice = record.choice.as_ref();
            choice.is_some_and(|choice| choice.registry == config.snapshot.location)
        });
        let as_target = |record| Target::remembered(record, options);
        if options.clients.is_empty() {
            return Ok(remembered.map(as_target).collect());
        }

        let recalls =
            options.remove || (options.mode == SyncMode::Check && !options.chooses_servers());
        let mut targets: Vec<Target> = Vec::new();
        for &client in &options.clients {
            if targets.iter().any(|target| target.client == client) {
                continue;
            }
            let mut target = self.named_target(client, config, options).await?;
            let record = self.record_of(&target, &records).await;
            let others: Vec<Target> = remembered
                .clone()
                .filter(|record| record.client == client)
                .map(as_target)
                .collect();
            match record {
                Some(record) if recalls && record.choice.is_some() => target = as_target(record),
                // The user means the files that were synced, and not one that never was.
                _ if recalls && !options.chooses_file() && !others.is_empty() => {
                    targets.extend(others);
                    continue;
                }
                Some(record) => target.path.clone_from(&record.path),
                None if records.len() >= MAX_FILES && !options.remove => {
                    let message = format!("At most {MAX_FILES} files can be kept in step.");
                    return Err(Error::new(ErrorKind::LimitExceeded, message));
                }
                None => {}
            }
            targets.push(target);
        }
        Ok(targets)
    }

    async fn named_target(
        &self,
        client: Client,
        config: &Config,
        options: &SyncOptions,
    ) -> Result<Target> {
        let host = &*self.ports.host;
        let locations = self.locations();
        let mut project = options
            .project
            .as_deref()
            .map(|project| locations.absolute(project));
        let mut file_in_project = None;
        if let Some(project) = &project {
            file_in_project = client.project_file(host, project).await;
            if file_in_project.is_none() {
                let message = format!("{client} reads no file in a project.");
                return Err(Error::invalid_input(message));
            }
        }
        let path = match (file_in_project, options.file.as_deref()) {
            (Some(path), None) => path,
            (_, file) => self.target_file(client, file).await?,
        };
        // The file of this project is shared with others, however it was named.
        let working_dir = &locations.working_dir;
        if project.is_none()
            && client.project_file(host, working_dir).await.as_ref() == Some(&path)
            && client.user_file(host).await.as_ref() != Some(&path)
        {
            project = Some(working_dir.clone());
        }
        if project.is_some() && options.reveal {
            return Err(Error::invalid_input("A project's file gets no secret."));
        }
        if let Some(project) = &project
            && !options.remove
            && host.path_kind(project).await != PathKind::Directory
        {
            let message = format!("There is no directory at {}.", project.display());
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        let choice = Choice {
            registry: config.snapshot.location.clone(),
            groups: options.groups.clone(),
            agent: options.agent.clone(),
            via_proxy: options.via_proxy,
            reveal: options.reveal,
            project,
        };
        let choice = (!options.remove).then_some(choice);
        Ok(Target {
            client,
            path,
            choice,
        })
    }

    /// The file may have been synced under another path that leads to it.
    async fn record_of<'r>(&self, target: &Target, records: &'r [Record]) -> Option<&'r Record> {
        for record in records {
            if record.client == target.client
                && self
                    .ports
                    .host
                    .is_same_file(&record.path, &target.path)
                    .await
            {
                return Some(record);
            }
        }
        None
    }
}
