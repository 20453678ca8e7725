use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::{LoginOptions, OpenClawMcp, Result};

use super::flags::secret_in;
use crate::login_callback::{Callback, code_command};
use crate::signals::interruptible;
use crate::{output, terminal};

/// Log in to a server that uses OAuth. OpenClaw shares the login
#[derive(Args)]
#[command(after_help = "Examples:
  openclaw-mcp login docs
  openclaw-mcp login docs --code 'http://127.0.0.1:8989/oauth/callback?code=…&state=…'
  openclaw-mcp login docs --client-id my-app --client-secret-file secret.txt")]
pub struct Login {
    /// The server
    name: String,
    /// Finish a login with its code, or with the whole URL that the browser returned to
    #[arg(long, allow_hyphen_values = true, conflicts_with_all = ["client_id", "force"])]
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
}

impl Login {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        if interruptible(self.log_in(mcp)).await? {
            output::line(format_args!(
                "{} to \"{}\".",
                output::styled(output::GOOD, "Logged in"),
                output::plain(&self.name)
            ));
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Whether the login is complete.
    async fn log_in(&self, mcp: &OpenClawMcp) -> Result<bool> {
        if let Some(code) = &self.code {
            return mcp
                .complete_login(&self.name, code, None)
                .await
                .map(|()| true);
        }
        let mut options = LoginOptions::default();
        (options.client_id, options.force) = (self.client_id.clone(), self.force);
        options.client_secret = self
            .client_secret_file
            .as_deref()
            .map(|file| secret_in(mcp, file))
            .transpose()?;
        let Some(login) = mcp.begin_login(&self.name, &options).await? else {
            return Ok(true);
        };
        let callback = Callback::bind(&login)
            .await
            .transpose()
            .unwrap_or_else(|cause| {
                output::warn(&format!(
                    "The browser's return to {} cannot be taken here: {cause}.",
                    login.redirect_url
                ));
                None
            });
        let lead = if callback.is_some() {
            "If the browser cannot reach this machine"
        } else {
            "Afterwards"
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
        match callback {
            Some(callback) => callback.finish(mcp, &self.name).await.map(|()| true),
            None => Ok(false),
        }
    }
}
