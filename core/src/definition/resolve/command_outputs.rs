//! A server whose entry needs the output of a command.

use std::sync::Arc;

use super::ResolvedServer;
use crate::definition::template::{Piece, pieces};
use crate::definition::{SecretCommand, ServerDefinition, Variables};
use crate::ports::Ports;
use crate::{Error, ErrorKind, Result, Secret};

impl ResolvedServer {
    /// The commands to run before connecting. The endpoint holds `${NAME}` for each of them.
    pub(crate) fn secret_commands(&self) -> &[SecretCommand] {
        match &self.needed_commands {
            Some(needed) => &needed.commands,
            None => &[],
        }
    }

    /// Whether this text of the endpoint still holds the placeholder for a command's output.
    pub(crate) fn needs_output_in(&self, text: &str) -> bool {
        let mut commands = self.secret_commands().iter();
        commands.any(|command| text.contains(&format!("${{{}}}", command.name)))
    }

    /// Whether its command, or where that is looked for, is known only once it connects.
    pub(crate) fn needs_output_to_find_program(&self) -> bool {
        let Some(process) = self.stdio() else {
            return false;
        };
        let command = process.command.expose();
        let search_path = process.search_path().unwrap_or_default();
        let cwd = process.cwd.clone().unwrap_or_default();
        let cwd = cwd.to_string_lossy();
        let texts = [command, search_path, &*cwd];
        texts.iter().any(|text| self.needs_output_in(text))
    }

    /// The server to connect to, given the output of each of [`Self::secret_commands`] in turn.
    ///
    /// From now on this one hides those outputs too.
    pub(crate) fn with_command_outputs(&self, outputs: Vec<Secret>, ports: &Ports) -> Result<Self> {
        let Some(needed) = &self.needed_commands else {
            return Ok(self.clone());
        };
        needed.outputs.add(&outputs);
        let names = needed.commands.iter().map(|command| command.name.clone());
        let variables = needed.variables.with_outputs(names.zip(outputs).collect());
        // The faults are left out, since they may quote an output.
        let Ok(complete) = Self::new(&self.name, &needed.definition, &variables, ports) else {
            let message = "Its entry is not valid with what the command of a secret printed.";
            return Err(Error::new(ErrorKind::InvalidConfig, message)
                .with_hint("Run the command yourself, and check its output."));
        };
        Ok(Self {
            endpoint: complete.endpoint,
            secrets: complete.secrets,
            ..self.clone()
        })
    }

    /// Goes on hiding the outputs with which the replaced server's connection was made.
    pub(crate) fn keep_command_outputs_of(&mut self, replaced: &Self) {
        if let (Some(needed), Some(old)) = (&mut self.needed_commands, &replaced.needed_commands) {
            needed.outputs = Arc::clone(&old.outputs);
        }
    }
}

pub(super) fn needs_output_in_url(definition: &ServerDefinition, variables: &Variables) -> bool {
    let url = definition.text("url").unwrap_or_default();
    pieces(url).into_iter().any(|piece| match piece {
        Piece::Reference(name) => variables.command_for(name).is_some(),
        Piece::Literal(_) | Piece::Foreign(_) => false,
    })
}

/// A login is stored under its server's URL, and with it.
pub(super) fn output_in_login_url(server: &str) -> Error {
    let message = format!(
        "\"{server}\" uses OAuth, so its url is stored with the login, \
         and cannot hold a secret that comes from a command."
    );
    Error::new(ErrorKind::InvalidConfig, message)
        .with_hint("Send that secret in a header, or store it as a value.")
}
