//! The composition root: picks the paths and adapters for every front end.

use std::collections::HashMap;
use std::sync::Arc;

use openclaw_mcp_core::ports::{Host, Ports};
use openclaw_mcp_core::{OpenClawMcp, Result};

use crate::approvals::FileApprovalStore;
use crate::config_file::FileConfigStore;
use crate::system::{SystemClock, SystemHost};

/// How to open the registry. The default is what OpenClaw itself would use in this process.
#[derive(Clone, Default)]
pub struct Options {
    variables: HashMap<String, String>,
    warn: Option<fn(&str)>,
    profile: Option<String>,
}

impl Options {
    /// Uses this config file, as `OPENCLAW_CONFIG_PATH` would.
    #[must_use]
    pub fn config_path(self, path: impl Into<String>) -> Self {
        self.variable("OPENCLAW_CONFIG_PATH", path)
    }

    /// Uses this state directory, as `OPENCLAW_STATE_DIR` would.
    #[must_use]
    pub fn state_dir(self, path: impl Into<String>) -> Self {
        self.variable("OPENCLAW_STATE_DIR", path)
    }

    /// Calls `warn`, at most once and from any thread, if catalogs, activity and logs cannot be kept.
    #[must_use]
    pub fn warn_with(mut self, warn: fn(&str)) -> Self {
        self.warn = Some(warn);
        self
    }

    /// Uses the files of this profile, as OpenClaw's `--profile` would.
    #[must_use]
    pub fn profile(mut self, name: impl Into<String>) -> Self {
        self.profile = Some(name.into());
        self
    }

    fn host(&self) -> Result<SystemHost> {
        let mut variables = self.variables.clone();
        if let Some(profile) = &self.profile {
            let usual = SystemHost::new(variables.clone())?;
            let variable = |name: &str| usual.variable(name);
            for (name, value) in usual.locations().variables_of_profile(profile, variable)? {
                variables.insert(name.into(), value);
            }
        }
        SystemHost::new(variables)
    }

    /// Takes this value in place of the process's environment variable.
    #[must_use]
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }
}

/// A handle on the real files and transports. Nothing is read, created or dialled until it is used.
pub fn open(options: Options) -> Result<OpenClawMcp> {
    ports(options).map(OpenClawMcp::new)
}

/// The ports that [`open`] uses.
pub fn ports(options: Options) -> Result<Ports> {
    let host = Arc::new(options.host()?);
    let mut ports = Ports::new(
        Arc::new(FileConfigStore::new(&*host)),
        host.clone(),
        Arc::new(SystemClock),
    );
    let state_dir = ports.host.locations().state_dir.clone();
    ports.approvals = Some(Arc::new(FileApprovalStore::new(&state_dir)));
    #[cfg(feature = "sqlite")]
    {
        ports.sync = Some(Arc::new(crate::sqlite::SqliteSyncStore::new(&state_dir)));
        ports.pins = Some(Arc::new(crate::sqlite::SqlitePinStore::new(&state_dir)));
        ports.history = Some(Arc::new(crate::sqlite::SqliteHistoryStore::new(&*host)));
        ports.credentials = Some(Arc::new(crate::sqlite::SqliteCredentialStore::new(&*host)));
        let database = Arc::new(crate::sqlite::OptionalDatabase::new(
            &state_dir,
            options.warn,
        ));
        let catalogs = crate::sqlite::SqliteCatalogStore::new(database.clone());
        ports.catalogs = Some(Arc::new(catalogs));
        ports.activity = Some(Arc::new(crate::sqlite::SqliteActivityStore::new(database)));
    }
    #[cfg(feature = "http")]
    let http = Arc::new(crate::http::HttpClients::new(crate::tls::TrustedRoots::of(
        &*host,
    )));
    #[cfg(feature = "http")]
    {
        ports.index = Some(Arc::new(crate::index::HttpIndexClient(http.clone())));
        ports.oauth = Some(Arc::new(crate::oauth::HttpOAuthProvider(http.clone())));
    }
    #[cfg(any(feature = "stdio", feature = "http"))]
    {
        ports.transport = Some(Arc::new(crate::mcp::client::Transports {
            #[cfg(feature = "http")]
            http,
        }));
    }
    #[cfg(feature = "gateway")]
    {
        ports.gateway = Some(Arc::new(crate::gateway::WebSocketGateway::new(&*host)));
        ports.chat_approver = Some(openclaw_mcp_core::chat_approver);
    }
    Ok(ports)
}
