//! The `login` command.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{Error, ErrorKind, LoginOptions, OpenClawMcp, PendingLogin, Result};

use super::flags::{pairs, secret_in};
use crate::login_callback::{Callback, code_command};
use crate::signals::interruptible;
use crate::{output, terminal};

/// Log in to a server that uses OAuth. OpenClaw shares the login
#[derive(Args, Default)]
#[command(after_help = "Examples:
  openclaw-mcp login docs
  openclaw-mcp login docs --code 'http://127.0.0.1:8989/oauth/callback?code=…&state=…'
  openclaw-mcp login docs --client-id my-app --client-secret-file secret.txt
  openclaw-mcp login docs --no-resource --param access_type=offline")]
pub struct Login {
    /// The server
    name: String,
    /// Finish a login with its code, or with the whole URL that the browser returned to
    #[arg(long, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["client_id", "force", "trust_issuer", "no_resource", "param"])]
    code: Option<String>,
    /// A client that you registered yourself, for a provider without dynamic registration
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// A file that holds that client's secret
    #[arg(long, value_name = "FILE", requires = "client_id")]
    client_secret_file: Option<PathBuf>,
    /// Go through the browser even if the stored login can be refreshed
    #[arg(long)]
    force: bool,
    /// Only print the URL
    #[arg(long)]
    no_open: bool,
    /// Accept this issuer, though the server names its provider by another URL. Remembered
    #[arg(long, value_name = "URL")]
    trust_issuer: Option<String>,
    /// Leave out the `resource` parameter, for a provider that refuses it. Remembered
    #[arg(long)]
    no_resource: bool,
    /// Add a parameter to the authorization URL. Repeatable and remembered; KEY= removes one
    #[arg(long, value_name = "KEY=VALUE")]
    param: Vec<String>,
}

/// How far a login got in this process.
#[derive(PartialEq)]
pub(super) enum Outcome {
    LoggedIn,
    /// The user has to finish it with `--code`.
    AwaitsCode,
}

impl Login {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        self.log_in_and_report(mcp).await?;
        Ok(ExitCode::SUCCESS)
    }

    /// The command with no flags.
    pub(super) fn to(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    pub(super) async fn log_in_and_report(&self, mcp: &OpenClawMcp) -> Result<Outcome> {
        let outcome = interruptible(self.log_in(mcp)).await?;
        if outcome == Outcome::LoggedIn {
            super::daemon::end_sessions(mcp, &self.name).await;
            output::line(format_args!(
                "{} to \"{}\".",
                output::styled(output::GOOD, "Logged in"),
                output::plain(&self.name)
            ));
        }
        Ok(outcome)
    }

    async fn log_in(&self, mcp: &OpenClawMcp) -> Result<Outcome> {
        if let Some(code) = &self.code {
            mcp.complete_login(&self.name, code, None).await?;
            return Ok(Outcome::LoggedIn);
        }
        let options = self.options(mcp)?;
        let Some(login) = mcp.begin_login(&self.name, &options).await? else {
            return Ok(Outcome::LoggedIn);
        };
        let error = match self.go_through_browser(mcp, login).await {
            Err(error) if error.kind() == ErrorKind::Unauthorized => error,
            outcome => return outcome,
        };
        let Some(login) = mcp.retry_login(&self.name, &options).await? else {
            return Err(error);
        };
        output::warn(&format!("{error} Trying again with a new client."));
        self.go_through_browser(mcp, login).await
    }

    fn options(&self, mcp: &OpenClawMcp) -> Result<LoginOptions> {
        let mut options = LoginOptions::default();
        options.client_id = self.client_id.clone();
        if let Some(file) = &self.client_secret_file {
            options.client_secret = Some(secret_in(mcp, file)?);
        }
        options.force = self.force;
        options.trust_issuer = self.trust_issuer.clone();
        options.no_resource = self.no_resource;
        options.params = Some(self.params()?);
        Ok(options)
    }

    fn params(&self) -> Result<HashMap<String, String>> {
        let mut params = HashMap::new();
        for (key, value) in pairs("--param", &self.param)? {
            if params.contains_key(&key) {
                let message = format!("--param names {key} twice.");
                return Err(Error::new(ErrorKind::InvalidInput, message)
                    .with_hint("OAuth allows each parameter once."));
            }
            params.insert(key, value);
        }
        Ok(params)
    }

    /// Shows the authorization URL, and waits for the browser if it can return to this process.
    async fn go_through_browser(&self, mcp: &OpenClawMcp, login: PendingLogin) -> Result<Outcome> {
        let callback = match Callback::bind(&login).await {
            Some(Ok(callback)) => Some(callback),
            Some(Err(cause)) => {
                output::warn(&format!(
                    "The browser's return to {} cannot be taken here: {cause}.",
                    login.redirect_url
                ));
                None
            }
            None => None,
        };
        let lead = match callback {
            Some(_) => "If the browser cannot reach this machine",
            None => "Afterwards",
        };
        output::line(format_args!(
            "Open this URL to log in to \"{}\":\n{}",
            output::plain(&self.name),
            output::plain(&login.authorization_url)
        ));
        output::line(format_args!(
            "{lead}, give the code, or the whole URL that it ends on:\n  {}",
            output::styled(output::COMMAND, &code_command(&self.name))
        ));
        if !self.no_open {
            terminal::open_browser(login.authorization_url);
        }
        let Some(callback) = callback else {
            return Ok(Outcome::AwaitsCode);
        };
        callback.finish(mcp, &self.name).await?;
        Ok(Outcome::LoggedIn)
    }
}
