//! One file for each command: its arguments, and a `run` that asks core and prints the answer.

mod activity;
mod add;
mod add_from_index;
pub mod approvals;
mod apps;
mod call;
pub mod completions;
mod configure;
mod daemon;
mod doctor;
mod export;
mod flags;
mod guard;
mod history;
mod import;
mod inspect;
mod launch;
mod list;
mod listening;
mod login;
mod logout;
mod man;
mod probe;
mod proxy;
mod reload;
mod rename;
mod search;
mod secret;
mod serve;
mod server_logs;
mod set;
mod show;
mod status;
mod sync;
mod tools;
mod ui;
mod undo;
mod unset;

use std::process::ExitCode;

use clap::Subcommand;
pub use daemon::{DaemonUse, detached_daemon_command, end_sessions};
pub use flags::secret_in;
use openclaw_mcp_adapters::Options;
use openclaw_mcp_core::{OpenClawMcp, Result, Saved};

use crate::output;

// Building the flags of every command would take a fifth of the time of `status`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    List(list::List),
    Show(show::Show),
    Status(status::Status),
    Doctor(doctor::Doctor),
    Probe(probe::Probe),
    Search(search::Search),
    Add(Box<add::Add>),
    Set(set::Set),
    Configure(Box<configure::Configure>),
    Tools(tools::Tools),
    Rename(rename::Rename),
    Unset(unset::Unset),
    Secret(secret::SecretArgs),
    Guard(guard::Guard),
    Approvals(approvals::Approvals),
    History(history::History),
    Undo(undo::Undo),
    Login(login::Login),
    Logout(logout::Logout),
    Inspect(inspect::Inspect),
    Call(call::Call),
    Logs(server_logs::Logs),
    Activity(activity::Activity),
    Serve(Box<serve::Serve>),
    Proxy(proxy::Proxy),
    Daemon(daemon::Daemon),
    Reload(reload::Reload),
    Export(export::Export),
    Sync(sync::SyncClients),
    Launch(launch::Launch),
    Import(import::Import),
    Ui(Box<ui::Ui>),
    Apps(apps::Apps),
    Completions(completions::Completions),
    Man(man::Man),
}

impl Command {
    /// `None` for a command that never uses the daemon.
    pub fn daemon_use(&self) -> Option<DaemonUse> {
        match self {
            Self::Inspect(command) => Some(command.daemon),
            Self::Call(command) => Some(command.daemon),
            Self::Proxy(command) => Some(command.daemon),
            // The daemon may not have written the latest calls yet.
            Self::Activity(_) => Some(DaemonUse::default()),
            _ => None,
        }
    }

    pub async fn run(self, mcp: OpenClawMcp, options: Options) -> Result<ExitCode> {
        match self {
            Self::List(command) => command.run(&mcp).await,
            Self::Show(command) => command.run(&mcp).await,
            Self::Status(command) => command.run(&mcp).await,
            Self::Doctor(command) => command.run(&mcp).await,
            Self::Probe(command) => command.run(&mcp).await,
            Self::Add(command) => command.run(&mcp).await,
            Self::Set(command) => command.run(&mcp).await,
            Self::Configure(command) => command.run(&mcp).await,
            Self::Tools(command) => command.run(&mcp).await,
            Self::Search(command) => command.run(&mcp).await,
            Self::Rename(command) => command.run(&mcp).await,
            Self::History(command) => command.run(&mcp).await,
            Self::Undo(command) => command.run(&mcp).await,
            Self::Unset(command) => command.run(&mcp).await,
            Self::Secret(command) => command.run(&mcp).await,
            Self::Guard(command) => command.run(&mcp).await,
            Self::Approvals(command) => command.run(&mcp).await,
            Self::Login(command) => command.run(&mcp).await,
            Self::Logout(command) => command.run(&mcp).await,
            Self::Inspect(command) => command.run(&mcp).await,
            Self::Call(command) => command.run(&mcp).await,
            Self::Logs(command) => command.run(&mcp).await,
            Self::Activity(command) => command.run(&mcp).await,
            Self::Serve(command) => command.run(&mcp).await,
            Self::Proxy(command) => command.run(&mcp).await,
            Self::Daemon(command) => command.run(&mcp).await,
            Self::Export(command) => command.run(&mcp).await,
            Self::Sync(command) => command.run(&mcp).await,
            Self::Launch(command) => command.run(&mcp).await,
            Self::Import(command) => command.run(&mcp).await,
            Self::Ui(command) => command.run(&mcp, options).await,
            Self::Apps(command) => command.run(&mcp).await,
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
            Self::Reload(command) => command.run(&mcp).await,
        }
    }
}

/// Prints the outcome of a change to one server, as in: `verb` "docs" in openclaw.json.
fn report_saved(verb: &str, saved: &Saved) -> ExitCode {
    let name = output::plain(&saved.name);
    let path = output::plain(&saved.path);
    if saved.definition.is_some() {
        let verb = output::styled(output::GOOD, verb);
        output::line(format_args!("{verb} \"{name}\" in {path}."));
    } else {
        let verb = output::styled(output::GOOD, "Removed");
        output::line(format_args!("{verb} \"{name}\" from {path}."));
    }
    output::warn_of(&[], &saved.warnings);
    if let Some(report) = &saved.probe {
        probe::print(report, probe::Detail::Tools);
    }
    ExitCode::SUCCESS
}
