//! Runs a daemon: takes its lock, listens on its socket, and ends its servers when it stops.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use openclaw_mcp_core::{Daemon, Error, ErrorKind, OpenClawMcp, Result};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use super::address::Address;
use super::client::Client;
use super::frames::FrameReader;
use super::platform::{self, Accepted, Socket};
use super::session::{self, Ending};
use crate::Options;
use crate::system::{self, files};

/// Each client has one connection for each server that it uses.
const MAX_CONNECTIONS: usize = 4096;
/// How long another daemon may hold the lock without answering, as it does when it stops.
const LOCK_TIMEOUT: Duration = Duration::from_secs(8);
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(20);
const ACCEPT_RETRY_INTERVAL: Duration = Duration::from_millis(100);
/// These variables are each caller's own, and arrive with its servers' definitions.
pub(super) const CERTIFICATE_VARIABLES: [&str; 3] =
    ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"];

/// How a daemon opens the registry with these files.
pub fn options_for(state_dir: &Path, config_path: &Path) -> Options {
    let mut options = Options::default()
        .state_dir(state_dir.to_string_lossy())
        .config_path(config_path.to_string_lossy());
    for name in CERTIFICATE_VARIABLES {
        options = options.variable(name, "");
    }
    options
}

/// Lets this process outlive the terminal or the script that started it.
pub fn detach_from_terminal() {
    platform::detach_from_terminal();
}

/// Runs the daemon of this config, until a client asks it to stop or `stop` returns.
///
/// `on_ready` is called once clients can connect. Fails with `AlreadyExists` if a daemon runs.
pub async fn serve(
    mcp: &OpenClawMcp,
    on_ready: impl FnOnce(),
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let address = Address::of(mcp.locations());
    let daemon = mcp.daemon().await?;
    let lock = take_lock(&address).await?;
    let mut socket = Socket::bind(&address)
        .map_err(|cause| files::failure("listen on", &address.file(platform::EXTENSION), &cause))?;
    system::platform::raise_open_file_limit();
    let _background = AbortOnDropHandle::new(tokio::spawn(daemon.run()));
    on_ready();

    let stopping_client = serve_clients(&daemon, &mut socket, stop).await;
    drop(socket);
    daemon.close().await;
    drop(lock);
    drop(stopping_client);
    Ok(())
}

/// Gives the connection of the client that asked for the stop, if one did.
async fn serve_clients(
    daemon: &Daemon,
    socket: &mut Socket,
    stop: impl Future<Output = ()>,
) -> Option<FrameReader> {
    let mut stop = pin!(stop);
    let mut sessions = JoinSet::new();
    let stopping_client = loop {
        tokio::select! {
            () = &mut stop => break None,
            Some(ending) = sessions.join_next() => {
                if let Ok(Ending::StopRequested(connection)) = ending {
                    break Some(connection);
                }
            }
            accepted = socket.accept() => match accepted {
                Ok(accepted) if sessions.len() < MAX_CONNECTIONS => {
                    sessions.spawn(serve_client(daemon.clone(), accepted));
                }
                Ok(_) => tracing::warn!("refused a connection past the limit"),
                Err(cause) => {
                    tracing::warn!(%cause, "could not accept a connection");
                    sleep(ACCEPT_RETRY_INTERVAL).await;
                }
            },
        }
    };
    sessions.shutdown().await;
    stopping_client
}

async fn serve_client(daemon: Daemon, accepted: Accepted) -> Ending {
    match accepted.check_peer().await {
        Ok(streams) => session::serve(daemon, streams).await,
        Err(cause) => {
            tracing::warn!(%cause, "refused a connection");
            Ending::ClientLeft
        }
    }
}

/// Serves one client on streams in place of the socket, for the fuzz target.
pub async fn serve_connection(daemon: Daemon, streams: system::platform::StandardStreams) {
    session::serve(daemon, streams).await;
}

/// Only the holder of this lock may replace the socket. The system frees it if the holder dies.
async fn take_lock(address: &Address) -> Result<File> {
    let path = address.file("lock");
    let failure = |cause: io::Error| files::failure("write", &path, &cause);
    platform::create_directory(&address.directory).map_err(failure)?;
    let lock = File::create(&path).map_err(failure)?;
    let deadline = Instant::now() + LOCK_TIMEOUT;
    loop {
        match lock.try_lock() {
            Ok(()) => {
                address.save_own_pid().map_err(failure)?;
                return Ok(lock);
            }
            Err(TryLockError::Error(cause)) => return Err(failure(cause)),
            Err(TryLockError::WouldBlock) => {}
        }
        if let Some(other) = Client::connect(address, None).await? {
            let message = format!("A daemon is running already (process {}).", other.hello.pid);
            return Err(Error::new(ErrorKind::AlreadyExists, message));
        }
        if Instant::now() >= deadline {
            let message = format!("A daemon holds {}, and does not answer.", path.display());
            return Err(Error::new(ErrorKind::Conflict, message)
                .with_hint("End its process, and try again."));
        }
        sleep(LOCK_RETRY_INTERVAL).await;
    }
}
