//! The daemon's local socket, with both of its ends, and what starts the daemon.
//!
//! [`serve`] runs a daemon. [`link`] gives the port through which other processes use it, and
//! [`DaemonControl`] starts, stops and installs it.

mod address;
mod client;
mod control;
mod frames;
mod link;
mod memory;
pub(crate) mod server;
mod service;
mod session;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use control::{DaemonControl, DaemonProcess, DaemonStatus};
pub use link::link;
pub use server::{detach_from_terminal, options_for, serve};

#[cfg(unix)]
use self::unix as platform;
#[cfg(windows)]
use self::windows as platform;
