//! The daemon's named pipe on Windows.
//!
//! By default only a pipe's owner and administrators can write to it. But any user can take a name
//! that is free, so both ends also show a token from a file in the user's state directory.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use openclaw_mcp_core::random_token;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};
use tokio::process::Command;
use tokio::time::{sleep, timeout};

use super::address::Address;
use crate::system::files;
use crate::system::platform::{StandardStreams, create_private_directories};

pub(super) const EXTENSION: &str = "pipe";
const ERROR_PIPE_BUSY: i32 = 231;
const BUSY_RETRY_INTERVAL: Duration = Duration::from_millis(5);
const TOKEN_TIMEOUT: Duration = Duration::from_secs(5);

/// The content of the file. Each daemon writes a new one.
#[derive(Clone, Serialize, Deserialize)]
struct PipeRecord {
    name: String,
    client_token: String,
    daemon_token: String,
}

/// The listening pipe. Its file is removed with it.
pub(super) struct Socket {
    /// The instance that the next client gets.
    waiting: NamedPipeServer,
    record: PipeRecord,
    path: PathBuf,
}

/// A connection whose peer is not known yet.
pub(super) struct Accepted {
    pipe: NamedPipeServer,
    record: PipeRecord,
}

impl Socket {
    pub(super) fn bind(address: &Address) -> io::Result<Self> {
        let record = PipeRecord {
            name: format!(r"\\.\pipe\openclaw-mcp-{}", random_token()),
            client_token: random_token(),
            daemon_token: random_token(),
        };
        let waiting = ServerOptions::new()
            .first_pipe_instance(true)
            .create(&record.name)?;
        let path = address.file(EXTENSION);
        files::write_private(&path, &serde_json::to_vec(&record)?).map_err(io::Error::other)?;
        Ok(Self {
            waiting,
            record,
            path,
        })
    }

    pub(super) async fn accept(&mut self) -> io::Result<Accepted> {
        let connected = self.waiting.connect().await;
        let next = ServerOptions::new().create(&self.record.name)?;
        let pipe = std::mem::replace(&mut self.waiting, next);
        connected?;
        Ok(Accepted {
            pipe,
            record: self.record.clone(),
        })
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        files::remove_or_log(&self.path);
    }
}

impl Accepted {
    pub(super) async fn check_peer(mut self) -> io::Result<StandardStreams> {
        let token = expect_token(&mut self.pipe, &self.record.client_token);
        timeout(TOKEN_TIMEOUT, token).await??;
        let own_token = self.record.daemon_token.as_bytes();
        self.pipe.write_all(own_token).await?;
        Ok(split(self.pipe))
    }
}

/// `None` if nothing listens. The caller limits the time.
pub(super) async fn connect(address: &Address) -> io::Result<Option<StandardStreams>> {
    let record: PipeRecord = match std::fs::read(address.file(EXTENSION)) {
        Ok(bytes) => serde_json::from_slice(&bytes)?,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(cause) => return Err(cause),
    };
    let mut pipe = loop {
        match ClientOptions::new().open(&record.name) {
            Ok(pipe) => break pipe,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(cause) if cause.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                sleep(BUSY_RETRY_INTERVAL).await;
            }
            Err(cause) => return Err(cause),
        }
    };
    pipe.write_all(record.client_token.as_bytes()).await?;
    expect_token(&mut pipe, &record.daemon_token).await?;
    Ok(Some(split(pipe)))
}

async fn expect_token(pipe: &mut (impl AsyncRead + Unpin), expected: &str) -> io::Result<()> {
    let mut shown = vec![0; expected.len()];
    pipe.read_exact(&mut shown).await?;
    // The time that it takes to compare hashes says nothing about the token.
    if Sha256::digest(&shown) != Sha256::digest(expected) {
        let message = "the other end belongs to another user";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    Ok(())
}

fn split(pipe: impl AsyncRead + AsyncWrite + Send + 'static) -> StandardStreams {
    let (input, output) = tokio::io::split(pipe);
    (Box::new(input), Box::new(output))
}

pub(super) fn create_directory(path: &Path) -> io::Result<()> {
    create_private_directories(path)
}

/// Only launchd asks for this.
pub(super) fn user_id() -> u32 {
    0
}

pub(super) fn prepare_detached(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    // A working directory could not be removed while the daemon runs.
    command
        .current_dir(std::env::temp_dir())
        .creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

/// The process was started with a console of its own.
pub(super) fn detach_from_terminal() {}
