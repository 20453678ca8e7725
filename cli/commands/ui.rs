//! `ui`: serves the settings page.

use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use openclaw_mcp_adapters::Options;
use openclaw_mcp_core::{OpenClawMcp, Result, RuntimeOptions};

use super::flags::GatewayAddress;
use crate::hints::PageHints;
use crate::signals::until_stopped;
use crate::web::{self, UiOptions};

/// Open the settings page: see, edit and publish the registry, and run tools and their Apps
#[derive(Args)]
#[command(after_help = "Examples:\n  openclaw-mcp ui\n  openclaw-mcp ui --port 0 --no-open")]
pub struct Ui {
    /// The port on loopback. 0 picks a free one
    #[arg(long, default_value = "18820")]
    port: u16,
    /// Only print the URL
    #[arg(long)]
    no_open: bool,
    /// The port of the Apps sandbox, in place of mcp.apps.sandboxPort or the page's port plus one
    #[arg(long, value_name = "PORT")]
    sandbox_port: Option<u16>,
    /// An HTTPS origin that you forward to this port, for links to Apps in chats. It never reaches
    /// the settings
    #[arg(long, value_name = "URL")]
    public_origin: Option<String>,
    #[command(flatten)]
    gateway: GatewayAddress,
    #[command(flatten)]
    daemon: super::DaemonUse,
}

impl Ui {
    /// `files` is what `mcp` was opened with.
    pub async fn run(self, mcp: &OpenClawMcp, files: Options) -> Result<ExitCode> {
        let options = UiOptions {
            port: self.port,
            opens_browser: !self.no_open,
            sandbox_port: self.sandbox_port,
            public_origin: self.public_origin,
            gateway: self.gateway.options(mcp)?,
        };
        // A config that keeps the page from starting is reported with the hints for a terminal.
        mcp.runtime(RuntimeOptions::default()).await?.close().await;

        // The page's hints name its own buttons, so it gets a handle of its own.
        let mut ports = openclaw_mcp_adapters::ports(files)?;
        ports.hints = Arc::new(PageHints);
        self.daemon.apply_to(&mut ports);
        let page_mcp = OpenClawMcp::new(ports);
        let mut runtime_options = RuntimeOptions::default();
        runtime_options.client_name = Some("ui".into());
        runtime_options.elicitation = true;
        let runtime = page_mcp.runtime(runtime_options).await?;
        let outcome = until_stopped(web::serve(&page_mcp, &runtime, options)).await;
        runtime.close().await;
        outcome.map(|()| ExitCode::SUCCESS)
    }
}
