//! The registry, and the way to a runtime and a bridge.

use std::collections::HashMap;
use std::sync::Arc;

use openclaw_mcp_adapters::{Options, SqliteConfigStore};
use openclaw_mcp_bindings_shared::log_warning;
use openclaw_mcp_core::{
    self as mcp, BridgeOptions, Client, DoctorOptions, DoctorReport, FoundConfig, ImportOptions,
    ImportReport, Listing, LoginOptions, Overview, PendingLogin, ProbeReport, Probing, Projection,
    ProjectionOptions, Requester, RuntimeOptions, Saved, Secrets, ServerDefinition, ServerPatch,
    StatusReport, ToolSelection,
};

use crate::bridge::McpBridge;
use crate::handlers::Handlers;
use crate::host::{ConfigStore, CredentialStore, Foreign, TokenSource};
use crate::runtime::McpRuntime;
use crate::{Cancellation, Result, forward};

/// Where the registry is. The default is what OpenClaw itself would use in this process.
#[derive(uniffi::Record)]
pub struct OpenOptions {
    /// As `OPENCLAW_CONFIG_PATH`.
    #[uniffi(default)]
    pub config_path: Option<String>,
    /// As `OPENCLAW_STATE_DIR`. An app gives a directory of its own.
    #[uniffi(default)]
    pub state_dir: Option<String>,
    /// Keeps the registry in this SQLite database in place of a config file.
    #[uniffi(default)]
    pub config_database: Option<String>,
    /// Values in place of the process's environment variables.
    #[uniffi(default)]
    pub env: HashMap<String, String>,
    /// Uses the files of this profile, as OpenClaw's `--profile` would.
    #[uniffi(default)]
    pub profile: Option<String>,
}

/// The registry. It holds nothing open.
#[derive(uniffi::Object)]
pub struct OpenClawMcp {
    pub(crate) inner: mcp::OpenClawMcp,
}

#[uniffi::export]
impl OpenClawMcp {
    /// Nothing is read until it is used. Each port that is given replaces the library's own.
    #[uniffi::constructor(default(
        config_store = None,
        credential_store = None,
        token_source = None
    ))]
    pub fn new(
        options: OpenOptions,
        config_store: Option<Arc<dyn ConfigStore>>,
        credential_store: Option<Arc<dyn CredentialStore>>,
        token_source: Option<Arc<dyn TokenSource>>,
    ) -> Result<Self> {
        let mut paths = Options::default().warn_with(log_warning);
        for (name, value) in options.env {
            paths = paths.variable(name, value);
        }
        if let Some(path) = options.config_path {
            paths = paths.config_path(path);
        }
        if let Some(path) = options.state_dir {
            paths = paths.state_dir(path);
        }
        if let Some(name) = options.profile {
            paths = paths.profile(name);
        }

        let mut ports = openclaw_mcp_adapters::ports(paths)?;
        if let Some(store) = config_store {
            ports.config = Foreign::port(store);
        } else if let Some(path) = options.config_database {
            ports.config = Arc::new(SqliteConfigStore::new(path));
        }
        if let Some(store) = credential_store {
            ports.credentials = Some(Foreign::port(store));
        }
        if let Some(source) = token_source {
            ports.token_source = Some(Foreign::port(source));
        }
        let inner = mcp::OpenClawMcp::new(ports);
        Ok(Self { inner })
    }

    /// The saved servers as authored, with secrets masked unless asked for.
    #[uniffi::method(default(secrets = None))]
    pub async fn list(&self, secrets: Option<Secrets>) -> Result<Listing> {
        forward!(mcp = self.inner => mcp.list(None, secrets.unwrap_or_default()).await)
    }

    /// One server's definition.
    #[uniffi::method(default(secrets = None))]
    pub async fn show(&self, name: String, secrets: Option<Secrets>) -> Result<ServerDefinition> {
        forward!(mcp = self.inner => mcp.show(&name, secrets.unwrap_or_default()).await)
    }

    /// Saves a new server, given as JSON.
    #[uniffi::method(default(cancellation = None))]
    pub async fn add(
        &self,
        name: String,
        definition: String,
        probing: Probing,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<Saved> {
        forward!(cancellation, mcp = self.inner => {
            mcp.add(&name, ServerDefinition::from_json(&definition)?, probing).await
        })
    }

    /// Saves a server, given as JSON, in place of any that has its name.
    pub async fn set(&self, name: String, definition: String) -> Result<Saved> {
        forward!(mcp = self.inner => {
            mcp.set(&name, ServerDefinition::from_json(&definition)?).await
        })
    }

    /// Changes single settings of a server.
    #[uniffi::method(default(probing = None))]
    pub async fn configure(
        &self,
        name: String,
        patch: ServerPatch,
        probing: Option<Probing>,
    ) -> Result<Saved> {
        forward!(mcp = self.inner => {
            mcp.configure(&name, &patch, probing.unwrap_or(Probing::Skip)).await
        })
    }

    /// Changes which of a server's tools are offered.
    pub async fn select_tools(&self, name: String, selection: ToolSelection) -> Result<Saved> {
        forward!(mcp = self.inner => mcp.select_tools(&name, &selection).await)
    }

    /// Removes a server and its login.
    pub async fn unset(&self, name: String) -> Result<Saved> {
        forward!(mcp = self.inner => mcp.unset(&name).await)
    }

    /// How each server would be reached, without connecting.
    pub async fn status(&self) -> Result<StatusReport> {
        forward!(mcp = self.inner => mcp.status().await)
    }

    /// What keeps servers from working.
    #[uniffi::method(default(options = None, cancellation = None))]
    pub async fn doctor(
        &self,
        options: Option<DoctorOptions>,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<DoctorReport> {
        forward!(cancellation, mcp = self.inner => mcp.doctor(&options.unwrap_or_default()).await)
    }

    /// Connects to one server or all, and reports what they offer.
    #[uniffi::method(default(name = None, cancellation = None))]
    pub async fn probe(
        &self,
        name: Option<String>,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<ProbeReport> {
        forward!(cancellation, mcp = self.inner => mcp.probe(name.as_deref()).await)
    }

    /// The registry in another client's terms.
    #[uniffi::method(default(options = None))]
    pub async fn project(
        &self,
        client: Client,
        options: Option<ProjectionOptions>,
    ) -> Result<Projection> {
        forward!(mcp = self.inner => mcp.project(client, &options.unwrap_or_default()).await)
    }

    /// The other clients whose files are on this machine.
    pub async fn find_clients(&self) -> Result<Vec<FoundConfig>> {
        forward!(mcp = self.inner => Ok(mcp.find_clients().await))
    }

    /// Brings another client's servers into the registry.
    #[uniffi::method(default(options = None))]
    pub async fn import_from(
        &self,
        client: Client,
        options: Option<ImportOptions>,
    ) -> Result<ImportReport> {
        forward!(mcp = self.inner => mcp.import(client, &options.unwrap_or_default()).await)
    }

    /// Starts a login. There is none if refreshing the stored one was enough.
    #[uniffi::method(default(options = None))]
    pub async fn begin_login(
        &self,
        name: String,
        options: Option<LoginOptions>,
    ) -> Result<Option<PendingLogin>> {
        forward!(mcp = self.inner => mcp.begin_login(&name, &options.unwrap_or_default()).await)
    }

    /// Finishes a login with its code, or the whole URL that the browser returned to.
    #[uniffi::method(default(requester = None))]
    pub async fn complete_login(
        &self,
        name: String,
        code_or_url: String,
        requester: Option<Requester>,
    ) -> Result<()> {
        forward!(mcp = self.inner => {
            mcp.complete_login(&name, &code_or_url, requester.as_ref()).await
        })
    }

    /// Clears a login.
    #[uniffi::method(default(requester = None))]
    pub async fn logout(&self, name: String, requester: Option<Requester>) -> Result<()> {
        forward!(mcp = self.inner => mcp.logout(&name, requester.as_ref()).await)
    }

    /// The reports of `status` and `doctor` in one, without connecting.
    pub async fn overview(&self) -> Result<Overview> {
        forward!(mcp = self.inner => mcp.overview().await)
    }

    /// Begins a login again after finishing it has failed, if that can help.
    #[uniffi::method(default(options = None))]
    pub async fn retry_login(
        &self,
        name: String,
        options: Option<LoginOptions>,
    ) -> Result<Option<PendingLogin>> {
        forward!(mcp = self.inner => mcp.retry_login(&name, &options.unwrap_or_default()).await)
    }

    /// Live connections to the enabled servers, opened on demand.
    #[uniffi::method(default(options = None))]
    pub async fn runtime(&self, options: Option<RuntimeOptions>) -> Result<McpRuntime> {
        let options = options.unwrap_or_default();
        let runtime = forward!(mcp = self.inner => mcp.runtime(options).await)?;
        McpRuntime::start(runtime)
    }

    /// Like `runtime`, for an app that answers its servers and decides the calls that guards hold.
    #[uniffi::method(default(options = None))]
    pub async fn runtime_with(
        &self,
        handlers: Handlers,
        options: Option<RuntimeOptions>,
    ) -> Result<McpRuntime> {
        let options = options.unwrap_or_default();
        let runtime =
            forward!(mcp = self.inner => mcp.runtime_with(options, handlers.into()).await)?;
        McpRuntime::start(runtime)
    }

    /// A link to a Gateway, which reconnects by itself.
    #[uniffi::method(default(options = None))]
    pub async fn bridge(&self, options: Option<BridgeOptions>) -> Result<McpBridge> {
        let options = options.unwrap_or_default();
        let bridge = forward!(mcp = self.inner => mcp.bridge(options).await)?;
        McpBridge::start(bridge)
    }
}
