//! The entries that a file should get from the registry.

use super::record::{Choice, Record};
use crate::base::error::{Error, ErrorKind, Result};
use crate::config::Config;
use crate::handle::OpenClawMcp;
use crate::ports::{ClientAction, PathKind};
use crate::projection::ProjectionOptions;
use crate::projection::draft::{Connecting, Draft};
use crate::projection::writer::Mode;

/// Our program's name, for a file that may hold no path.
const PLAIN_PROGRAM: &str = "openclaw-mcp";

impl OpenClawMcp {
    /// `record` tells the client, and what earlier syncs took from the shell.
    pub(super) async fn wanted<'a>(
        &self,
        config: &'a Config,
        record: &Record,
        choice: &Choice,
        connecting: Connecting,
        warnings: &mut Vec<String>,
    ) -> Result<Draft<'a>> {
        let host = &*self.ports.host;
        let mode = match &choice.project {
            Some(project) if host.path_kind(project).await != PathKind::Directory => {
                let message = format!("The project {} is gone.", project.display());
                let hint = self.ports.hint(ClientAction::StopSyncing {
                    client: record.client.to_string(),
                    file: record.path.display().to_string(),
                });
                return Err(Error::new(ErrorKind::NotFound, message).with_hint(hint));
            }
            Some(_) => Mode::Project,
            None if choice.reveal => Mode::Revealed,
            None => Mode::Guarded,
        };
        let mut draft = Draft::new(record.client, mode, config);
        draft.project.clone_from(&choice.project);
        draft.shell = record.shell.clone();
        draft.connecting = connecting;

        // A remembered group may have lost its last server since.
        let mut groups = Vec::new();
        for group in &choice.groups {
            if config.group_members(group).is_empty() {
                warnings.push(format!("No server is in the group \"{group}\" any more."));
            } else {
                groups.push(group.clone());
            }
        }
        if groups.is_empty() && !choice.groups.is_empty() {
            return Ok(draft);
        }
        let mut proxy_program = None;
        if choice.via_proxy {
            proxy_program = Some(self.proxy_program(record, mode, warnings).await);
        }
        let options = ProjectionOptions {
            groups,
            agent: choice.agent.clone(),
            proxy_program,
            ..ProjectionOptions::default()
        };
        self.fill_draft(&mut draft, &options).await?;
        Ok(draft)
    }

    async fn proxy_program(
        &self,
        record: &Record,
        mode: Mode,
        warnings: &mut Vec<String>,
    ) -> String {
        let program = match &record.proxy_program {
            Some(program) if mode != Mode::Project => program,
            _ => PLAIN_PROGRAM,
        };
        let host = &*self.ports.host;
        let search_path = host.variable("PATH");
        let working_dir = &host.locations().working_dir;
        let found = host.find_executable(program, search_path.as_deref(), working_dir);
        if found.await.is_none() {
            warnings.push(format!(
                "The entry starts {program}, which is not on PATH. Install it there."
            ));
        }
        program.into()
    }
}
