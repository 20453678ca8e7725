//! What a confined process may touch.

use std::path::PathBuf;

/// All that a process, and whatever it starts, may touch. Everything else is closed to it.
///
/// Each path is absolute and has no symbolic link in it. A directory stands for all that is in it.
/// The transport adds a temporary directory, which it names in `TMPDIR`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sandbox {
    /// What it may read and run.
    pub readable: Vec<PathBuf>,
    /// What it may also change. It may connect to Unix sockets here, and to no others.
    pub writable: Vec<PathBuf>,
    /// Its private home, which it may change too. The transport creates it, for its owner alone.
    pub home: PathBuf,
    /// Whether it may use the network.
    pub network: NetworkAccess,
}

/// Whether a confined process may use the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NetworkAccess {
    /// It may reach any address, loopback included.
    Open,
    /// It may reach none.
    Closed,
}
