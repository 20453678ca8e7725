//! Runs the commands whose outputs a server needs in order to connect.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, WeakShared, try_join_all};

use crate::base::sync::Guarded;
use crate::definition::{ResolvedServer, SecretCommand};
use crate::ports::{Ports, ServerAction};
use crate::{Error, ErrorKind, Result, Secret};

/// The most that a secret may hold, whether it is typed in or printed.
pub const MAX_SECRET_BYTES: usize = 64 << 10;

type Run = BoxFuture<'static, Result<Secret>>;

struct RunningCommand {
    command: SecretCommand,
    limit: Duration,
    run: WeakShared<Run>,
}

/// The commands that are running now.
///
/// Servers that connect together share a run, so that a password manager asks its user once.
/// Nothing of a finished run is kept, be it an output or a failure.
#[derive(Default)]
pub(crate) struct SecretCommandRuns {
    running: Guarded<Vec<RunningCommand>>,
}

impl SecretCommandRuns {
    /// The server with the outputs of its commands in place. Each has its connection timeout.
    pub(crate) async fn complete<'a>(
        &self,
        ports: &Arc<Ports>,
        server: &'a ResolvedServer,
    ) -> Result<Cow<'a, ResolvedServer>> {
        if server.secret_commands().is_empty() {
            return Ok(Cow::Borrowed(server));
        }
        let mut runs = Vec::new();
        for command in server.secret_commands() {
            runs.push(self.join_or_start(ports, command, server.connection_timeout));
        }
        let outputs = try_join_all(runs).await?;
        server.with_command_outputs(outputs, ports).map(Cow::Owned)
    }

    fn join_or_start(
        &self,
        ports: &Arc<Ports>,
        command: &SecretCommand,
        limit: Duration,
    ) -> Shared<Run> {
        let mut running = self.running.lock();
        running.retain(|other| other.run.upgrade().is_some_and(|run| run.peek().is_none()));
        let same = running
            .iter()
            .find(|other| other.command == *command && other.limit == limit);
        if let Some(run) = same.and_then(|other| other.run.upgrade()) {
            return run;
        }
        let run = output_of(ports.clone(), command.clone(), limit)
            .boxed()
            .shared();
        running.extend(run.downgrade().map(|run| RunningCommand {
            command: command.clone(),
            limit,
            run,
        }));
        run
    }
}

async fn output_of(ports: Arc<Ports>, command: SecretCommand, limit: Duration) -> Result<Secret> {
    let name = &command.name;
    let failure = |kind, reason: &str| {
        let action = ServerAction::CheckSecretCommand { name: name.clone() };
        Error::new(
            kind,
            format!("The command for ${{{name}}} failed. {reason}"),
        )
        .with_hint(ports.hint(action))
    };
    let Some((program, args)) = command.words.split_first() else {
        let reason = "Its line in .env is damaged, or is of a newer release.";
        return Err(failure(ErrorKind::InvalidConfig, reason));
    };
    let running = ports
        .host
        .run_secret_command(program, args, MAX_SECRET_BYTES);
    let printed = match ports.clock.timeout(limit, running).await {
        Some(Ok(printed)) => printed,
        Some(Err(error)) => return Err(failure(error.kind(), error.message())),
        None => {
            let seconds = limit.as_secs_f64();
            let reason =
                format!("It did not end within {seconds} s, the server's connection timeout.");
            return Err(failure(ErrorKind::Timeout, &reason));
        }
    };
    let output = printed.expose().trim_start_matches('\u{feff}');
    let output = output.trim_end_matches(['\r', '\n']);
    if output.trim().is_empty() {
        return Err(failure(ErrorKind::Unavailable, "It printed nothing."));
    }
    if output.contains('\0') {
        return Err(failure(ErrorKind::Unavailable, "It did not print text."));
    }
    Ok(Secret::new(output))
}
