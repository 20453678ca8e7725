//! What a sandboxed server may touch, and how its process is started. A transport enforces it.

mod access;
mod runtime;
mod system;

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use self::access::{Access, OWN_DIRECTORY};
use crate::base::text::safe_server_name;
use crate::definition::{ResolvedServer, certificate_paths};
use crate::ports::{
    Endpoint, Host, Introduction, Locations, McpConnection, McpTransport, NetworkAccess, Ports,
    Sandbox, StdioEndpoint,
};
use crate::{Error, ErrorKind, Result, SandboxGuard, Secret};

/// Without these, `npx` and `uvx` wait for a registry even if they have the package.
const OFFLINE_VARIABLES: [(&str, &str); 2] = [("npm_config_offline", "true"), ("UV_OFFLINE", "1")];

/// Connects to a server, in its sandbox if it has one.
pub(crate) async fn connect(
    ports: &Ports,
    transport: &dyn McpTransport,
    server: &ResolvedServer,
    introduction: Introduction,
) -> Result<Box<dyn McpConnection>> {
    match ConfinedProcess::of(ports, server).await? {
        Some(ConfinedProcess { process, sandbox }) => {
            transport
                .connect_sandboxed(&process, &sandbox, introduction)
                .await
        }
        None => transport.connect(server.connectable()?, introduction).await,
    }
}

/// Fails if the server's sandbox would keep it from starting. Nothing is run to find that out.
pub(crate) async fn check(ports: &Ports, server: &ResolvedServer) -> Result<()> {
    let Some(guard) = server.sandbox() else {
        return Ok(());
    };
    let rules = if server.needs_output_to_find_program() {
        Access::new(&*ports.host).await?.open_allowed(guard).await
    } else {
        ConfinedProcess::of(ports, server).await.map(drop)
    };
    rules.map_err(|error| error.map_message(|message| server.scrub(message)))?;
    match &ports.transport {
        Some(transport) => transport.check_sandbox(),
        None => Err(Error::unsupported("sandboxes")),
    }
}

/// A process as it is started in its sandbox.
pub(crate) struct ConfinedProcess {
    process: StdioEndpoint,
    sandbox: Sandbox,
}

impl ConfinedProcess {
    /// `None` for a server without a sandbox. Fails if its rules cannot all hold.
    pub(crate) async fn of(ports: &Ports, server: &ResolvedServer) -> Result<Option<Self>> {
        let Some(guard) = server.sandbox() else {
            return Ok(None);
        };
        let Endpoint::Stdio(process) = server.connectable()? else {
            let message = "It has a sandbox, which cannot confine a server behind a URL.";
            return Err(Error::new(ErrorKind::InvalidConfig, message)
                .with_hint("Take the sandbox out of its guards."));
        };
        let own_directory = &ports.host.locations().working_dir;
        let working_dir = server.callers_directory.as_ref().unwrap_or(own_directory);
        Self::new(&*ports.host, &server.name, guard, process, working_dir)
            .await
            .map(Some)
    }

    async fn new(
        host: &dyn Host,
        name: &str,
        guard: &SandboxGuard,
        original: &StdioEndpoint,
        working_dir: &Path,
    ) -> Result<Self> {
        let cwd = original.cwd.as_deref().unwrap_or(working_dir);
        let command = original.command.expose();
        let search_path = original.search_path();
        let Some(program) = host.find_executable(command, search_path, cwd).await else {
            let message = format!("The command \"{command}\" was not found, or is not executable.");
            return Err(Error::new(ErrorKind::NotFound, message));
        };

        let mut access = Access::new(host).await?;
        access.open_allowed(guard).await?;
        system::open(&mut access).await?;
        runtime::open(&mut access, &program, original, cwd).await?;
        for path in certificate_paths(original) {
            access.open_needed(&cwd.join(path)).await?;
        }

        let home = access.own_directory().join(home_name(name));
        let mut process = original.clone();
        process.command = path_as_secret(&program);
        inherit(&mut process, "HOME", path_as_secret(&home));
        runtime::offer_pythons_of_uv(&mut access, &program, &mut process).await?;
        if process.cwd.is_none() {
            // Many programs fail in a directory that they cannot read.
            let is_kept = uses_directory(&access, working_dir, original).await?;
            process.cwd = Some(if is_kept { working_dir } else { home.as_path() }.to_owned());
        }
        let network = if guard.no_network {
            for (name, value) in OFFLINE_VARIABLES {
                inherit(&mut process, name, Secret::new(value));
            }
            NetworkAccess::Closed
        } else {
            NetworkAccess::Open
        };
        let sandbox = Sandbox {
            readable: access.readable,
            writable: access.writable,
            home,
            network,
        };
        Ok(Self { process, sandbox })
    }
}

/// The folder that a sandboxed server of this name has as its home.
pub(crate) fn private_home(locations: &Locations, server: &str) -> PathBuf {
    let own_directory = locations.state_dir.join(OWN_DIRECTORY);
    own_directory.join(home_name(server))
}

/// The digest keeps apart the names that differ only in letter case or in odd characters.
fn home_name(server: &str) -> PathBuf {
    let digest = hex::encode(&Sha256::digest(server)[..8]);
    Path::new("sandboxes").join(format!("{}-{digest}", safe_server_name(server)))
}

/// Whether the process may read the directory, its packages, or a path that an argument names from there.
async fn uses_directory(
    access: &Access<'_>,
    directory: &Path,
    process: &StdioEndpoint,
) -> Result<bool> {
    let arguments = process.args.iter().map(Secret::expose);
    for path in arguments.chain([".", "node_modules"]).map(Path::new) {
        if path.is_relative()
            && let Some(real) = access.host.real_path(&directory.join(path)).await?
            && access.may_read(&real)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn inherit(process: &mut StdioEndpoint, name: &str, value: Secret) {
    process.inherited_env.retain(|(other, _)| other != name);
    process.inherited_env.push((name.into(), value));
}

fn path_as_secret(path: &Path) -> Secret {
    Secret::new(path.to_string_lossy())
}

#[cfg(test)]
mod tests;
