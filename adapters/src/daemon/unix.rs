//! The daemon's socket on Unix.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};
use tokio::process::Command;

use super::address::Address;
use crate::system::files;
use crate::system::platform::{StandardStreams, create_private_directories, split_socket};

pub(super) const EXTENSION: &str = "sock";
/// macOS takes 103 bytes in a socket's address, and Linux 107.
const MAX_ADDRESS_BYTES: usize = 103;

/// The listening socket. Its file is removed with it.
pub(super) struct Socket {
    listener: UnixListener,
    path: PathBuf,
}

/// A connection whose peer is not known yet.
pub(super) struct Accepted(UnixStream);

impl Socket {
    /// The caller holds the daemon's lock, so a socket that is there is one of a dead daemon.
    pub(super) fn bind(address: &Address) -> io::Result<Self> {
        let path = address.file(EXTENSION);
        if path.symlink_metadata().is_ok() {
            fs::remove_file(&path)?;
        }
        let short = ShortPath::to(address)?;
        let listener = UnixListener::bind(&short.path)?;
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        Ok(Self { listener, path })
    }

    pub(super) async fn accept(&mut self) -> io::Result<Accepted> {
        let (stream, _) = self.listener.accept().await?;
        Ok(Accepted(stream))
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        files::remove_or_log(&self.path);
    }
}

impl Accepted {
    pub(super) async fn check_peer(self) -> io::Result<StandardStreams> {
        streams_of_own_user(self.0)
    }
}

/// `None` if nothing listens.
pub(super) async fn connect(address: &Address) -> io::Result<Option<StandardStreams>> {
    if !address.file(EXTENSION).exists() {
        return Ok(None);
    }
    let short = ShortPath::to(address)?;
    let connected = UnixStream::connect(&short.path).await;
    match connected.and_then(streams_of_own_user) {
        Ok(streams) => Ok(Some(streams)),
        Err(cause) => match cause.kind() {
            io::ErrorKind::NotFound
            | io::ErrorKind::ConnectionRefused
            | io::ErrorKind::ConnectionReset => Ok(None),
            // macOS cannot name a peer that has closed the connection, as a stopping daemon does.
            io::ErrorKind::NotConnected => Ok(None),
            _ => Err(cause),
        },
    }
}

fn streams_of_own_user(stream: UnixStream) -> io::Result<StandardStreams> {
    if stream.peer_cred()?.uid() != user_id() {
        let message = "the other end belongs to another user";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    split_socket(stream.into_std()?)
}

/// A path to the socket that fits in an address, for as long as this lives.
struct ShortPath {
    path: PathBuf,
    _link_directory: Option<TempDir>,
}

impl ShortPath {
    fn to(address: &Address) -> io::Result<Self> {
        let path = address.file(EXTENSION);
        if path.as_os_str().len() <= MAX_ADDRESS_BYTES {
            return Ok(Self {
                path,
                _link_directory: None,
            });
        }
        // `TMPDIR` may be as deep as the state directory.
        let link_directory = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in("/tmp")?;
        let link = link_directory.path().join("daemon");
        symlink(&address.directory, &link)?;
        Ok(Self {
            path: link.join(&address.id).with_extension(EXTENSION),
            _link_directory: Some(link_directory),
        })
    }
}

/// Creates the directory, or takes an existing one away from other users.
pub(super) fn create_directory(path: &Path) -> io::Result<()> {
    create_private_directories(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o700))
}

pub(super) fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// The daemon leaves the session by itself, in [`detach_from_terminal`].
pub(super) fn prepare_detached(command: &mut Command) {
    // A working directory would keep its volume from being unmounted.
    command.current_dir("/");
}

pub(super) fn detach_from_terminal() {
    if let Err(cause) = rustix::process::setsid() {
        tracing::debug!(%cause, "could not start a session of our own");
    }
}
