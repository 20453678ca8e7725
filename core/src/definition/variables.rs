//! The values behind `${NAME}`, from every source that OpenClaw reads.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::network_variables::NetworkVariables;
use super::template::{Piece, pieces};
use super::unsafe_variables::{is_unsafe_for_servers, is_unsafe_from_working_directory};
use super::{SecretCommand, dotenv};
use crate::base::digest::PartsDigest;
use crate::ports::{Host, Locations, PathKind};
use crate::{JsonObject, Result, Secret};

pub(crate) const MAX_DOTENV_BYTES: u64 = 1 << 20;

type Values = HashMap<String, String>;

/// The `.env` file that OpenClaw trusts.
pub(crate) fn state_dotenv(locations: &Locations) -> PathBuf {
    locations.state_dir.join(".env")
}

/// The `.env` file of a Gateway that runs as a service.
pub(crate) fn gateway_dotenv(locations: &Locations) -> PathBuf {
    locations.home.join(".config/openclaw/gateway.env")
}

fn project_dotenv(locations: &Locations) -> PathBuf {
    locations.working_dir.join(".env")
}

/// The `.env` files that are not a project's. The first one wins.
fn trusted_dotenvs(locations: &Locations) -> Vec<PathBuf> {
    let mut files = vec![state_dotenv(locations)];
    if locations.state_dir == locations.home.join(".openclaw") {
        files.push(gateway_dotenv(locations));
    }
    files
}

/// The process's variables, then those of `./.env`, `<state>/.env`, `gateway.env` and the config's
/// `env`.
#[derive(Clone, Default)]
pub(crate) struct Variables {
    host: Option<Arc<dyn Host>>,
    /// The values from files and from the config.
    stored: Values,
    /// The commands of the state directory's `.env`, by the variable that each prints.
    commands: HashMap<String, SecretCommand>,
    /// What those have printed. Only the copy that is made to connect has any.
    outputs: HashMap<String, Secret>,
    /// A project's `.env` has no say in these, since any cloned project may bring one.
    pub network: NetworkVariables,
    /// The `.env` files that are pipes or devices. Reading one could wait forever.
    skipped_files: Vec<PathBuf>,
    /// The `.env` files that were read and are not blank.
    read_files: Vec<PathBuf>,
}

impl Variables {
    pub(crate) async fn load(host: Arc<dyn Host>, document: &JsonObject) -> Result<Self> {
        let locations = host.locations();
        let mut variables = Self::default();

        let project_file = project_dotenv(locations);
        match variables.read_dotenv(&*host, &project_file).await {
            Ok(values) => variables.stored = values,
            // A project's own file may be in any state. Only OpenClaw's has to be readable.
            Err(error) => tracing::debug!("The project's .env is passed over. {error}"),
        }
        variables
            .stored
            .retain(|name, _| !is_unsafe_from_working_directory(name));

        let mut trusted_sources = Vec::new();
        for file in trusted_dotenvs(locations) {
            trusted_sources.push(variables.read_dotenv(&*host, &file).await?);
        }
        trusted_sources.push(values_in_config(document));
        // The first source is the state directory's file, and only that can hold a command.
        for (key, value) in &trusted_sources[0] {
            if let Some(command) = SecretCommand::of_assignment(key, value) {
                variables.commands.insert(command.name.clone(), command);
            }
        }
        for later_source in &mut trusted_sources[1..] {
            later_source.retain(|name, _| !variables.commands.contains_key(name));
        }

        variables
            .network
            .add_source(|name| host.variable(name), locations);
        for source in trusted_sources {
            variables
                .network
                .add_source(|name| source.get(name).cloned(), locations);
            for (name, value) in source {
                variables.stored.entry(name).or_insert(value);
            }
        }
        variables.host = Some(host);
        Ok(variables)
    }

    /// Every file that [`Self::load`] looks for.
    pub(crate) fn files(locations: &Locations) -> Vec<PathBuf> {
        let mut files = trusted_dotenvs(locations);
        files.push(project_dotenv(locations));
        files
    }

    /// The values in a `.env` file. Of two assignments to one name, the last counts.
    async fn read_dotenv(&mut self, host: &dyn Host, path: &Path) -> Result<Values> {
        match host.path_kind(path).await {
            PathKind::File => {
                let text = host.read_text(path, MAX_DOTENV_BYTES).await?;
                let text = text.unwrap_or_default();
                if !text.trim().is_empty() {
                    self.read_files.push(path.into());
                }
                Ok(dotenv::parse(&text).into_iter().collect())
            }
            PathKind::Other => {
                if !self.skipped_files.iter().any(|known| known == path) {
                    self.skipped_files.push(path.into());
                }
                Ok(Values::new())
            }
            // Python users often name a virtual environment `.env`.
            PathKind::Directory | PathKind::Missing => Ok(Values::new()),
        }
    }

    /// A sentence on each `.env` that exists and was not read.
    pub(crate) fn remarks_on_skipped_files(&self) -> Vec<String> {
        let remark = |path: &PathBuf| {
            format!(
                "{} is passed over, because it is a pipe or a device and not a regular file.",
                path.display()
            )
        };
        self.skipped_files.iter().map(remark).collect()
    }

    /// Whether a `.env` file that the other has read is now missing, blank or unreadable.
    pub(crate) fn lacks_a_file_of(&self, other: &Self) -> bool {
        let is_lost = |path| !self.read_files.contains(path);
        other.read_files.iter().any(is_lost)
    }

    /// Whether every variable has the same value in both.
    pub(crate) fn equals(&self, other: &Self) -> bool {
        self.stored == other.stored && self.network == other.network
    }

    /// A digest of what the files and the config say about these variables.
    pub(crate) fn digest_of_stored(&self, names: &[&str]) -> String {
        let mut digest = PartsDigest::default();
        for name in names {
            if let Some(value) = self.stored.get(*name) {
                digest.add_named(name, value);
            }
            if let Some(command) = self.commands.get(*name) {
                for word in &command.words {
                    digest.add_named(name, word.expose());
                }
            }
        }
        digest.finish()
    }

    /// The value in this process's own environment, unless it is unset or empty.
    pub(crate) fn of_process(&self, name: &str) -> Option<String> {
        let value = self.host.as_ref()?.variable(name);
        value.filter(|value| !value.is_empty())
    }

    /// Whether the value comes from a file or the config, so that another program would not see it.
    pub(crate) fn is_only_stored(&self, name: &str) -> bool {
        self.of_process(name).is_none() && self.get(name).is_some()
    }

    /// The value, unless it is unset or empty.
    pub(crate) fn get(&self, name: &str) -> Option<String> {
        let of_process = self.host.as_ref()?.variable(name);
        let value = of_process.or_else(|| self.stored.get(name).cloned());
        let output = || Some(self.outputs.get(name)?.expose().to_owned());
        value.filter(|value| !value.is_empty()).or_else(output)
    }

    /// Whether the variable has a value, or a command that prints one.
    pub(crate) fn is_set(&self, name: &str) -> bool {
        self.get(name).is_some() || self.commands.contains_key(name)
    }

    /// The command that prints the variable, unless it has a value.
    pub(crate) fn command_for(&self, name: &str) -> Option<&SecretCommand> {
        let command = self.commands.get(name)?;
        self.get(name).is_none().then_some(command)
    }

    /// A copy in which variables have the outputs of their commands.
    pub(super) fn with_outputs(&self, outputs: HashMap<String, Secret>) -> Self {
        Self {
            outputs,
            ..self.clone()
        }
    }

    /// Gives a variable the value that is about to be stored for it.
    pub(crate) fn assume(&mut self, name: &str, value: &crate::Secret) {
        self.stored.insert(name.into(), value.expose().into());
    }

    /// The text with its references replaced. A reference to an unset variable stays as written.
    pub(crate) fn expand(&self, text: &str) -> String {
        let expand = |piece| match piece {
            Piece::Literal(text) | Piece::Foreign(text) => text.to_owned(),
            Piece::Reference(name) => self.get(name).unwrap_or_else(|| format!("${{{name}}}")),
        };
        pieces(text).into_iter().map(expand).collect()
    }

    /// Expands every string in the value.
    pub(crate) fn expand_within(&self, value: &mut Value) {
        match value {
            Value::String(text) if text.contains("${") => *text = self.expand(text),
            Value::Array(items) => {
                for item in items {
                    self.expand_within(item);
                }
            }
            Value::Object(fields) => {
                for field in fields.values_mut() {
                    self.expand_within(field);
                }
            }
            _ => {}
        }
    }
}

/// The values under `env.vars`, and those directly under `env`, which win.
fn values_in_config(document: &JsonObject) -> Values {
    let mut values = Values::new();
    let Some(env) = document.get("env").and_then(Value::as_object) else {
        return values;
    };
    let vars = env.get("vars").and_then(Value::as_object);
    for (name, value) in vars.into_iter().flatten().chain(env) {
        if let Some(value) = value.as_str()
            && !is_unsafe_for_servers(name)
            && !value.trim().is_empty()
            && !value.contains("${")
        {
            values.insert(name.trim().into(), value.into());
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{FakeHost, object};

    const STATE_DOTENV: &str = "/home/user/.openclaw/.env";

    #[tokio::test]
    async fn the_first_source_wins() {
        let host = Arc::new(FakeHost::default());
        host.set_variable("A", "process");
        host.set_variable("BLANK", "");
        host.set_file(
            "/project/.env",
            "A=x\nB=early\nB=project\nOPENCLAW_GATEWAY_URL=x\nAPI_BASE_URL=x",
        );
        host.set_file(
            STATE_DOTENV,
            "B=x\nC=state\nBLANK=x\nOPENCLAW_GATEWAY_TOKEN=trusted",
        );
        let document = object(json!({"env": {"vars": {"C": "x", "D": "config"}}}));
        let variables = Variables::load(host, &document).await.unwrap();
        assert_eq!(
            variables.expand("${A} ${B} ${C} ${D} ${OPENCLAW_GATEWAY_TOKEN}"),
            "process project state config trusted"
        );
        let unset = "${BLANK} ${OPENCLAW_GATEWAY_URL} ${API_BASE_URL}";
        assert_eq!(variables.expand(unset), unset);
    }

    #[tokio::test]
    async fn the_network_is_set_by_the_environment_and_the_state_directory_but_no_project() {
        let host = Arc::new(FakeHost::default());
        host.set_variable("HTTPS_PROXY", "process.example:1");
        host.set_file(
            "/project/.env",
            "HTTP_PROXY=project.example\nSSL_CERT_FILE=/project.pem",
        );
        host.set_file(
            STATE_DOTENV,
            "https_proxy=state.example\nall_proxy=socks5://state.example\n\
             NODE_EXTRA_CA_CERTS=~/ca.pem",
        );
        let variables = Variables::load(host, &JsonObject::new()).await.unwrap();
        let settings = variables.network.settings();
        let proxy_for = |url: &str| settings.proxy_for(&url.parse().unwrap()).unwrap();
        assert_eq!(
            proxy_for("https://a.example").expose(),
            "http://process.example:1"
        );
        assert_eq!(
            proxy_for("http://a.example").expose(),
            "socks5://state.example"
        );
        assert_eq!(settings.extra_roots, [Path::new("/home/user/ca.pem")]);
    }
}
