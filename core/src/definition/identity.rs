//! Tells whether two expanded entries lead to the same server, with the same account.

use super::ResolvedServer;
use crate::base::digest::PartsDigest;
use crate::ports::{Endpoint, Host, HttpEndpoint, NetworkSettings, StdioEndpoint, TlsSettings};

/// These differ between the clients of one user, and select no account or project.
/// What `PATH` does select, the executable, counts in its place.
const IGNORED_INHERITED_VARIABLES: [&str; 5] = ["PATH", "TERM", "SHELL", "USER", "LOGNAME"];

/// The digest of an expanded entry. No secret can be read back from it.
///
/// It leaves out what belongs to a caller: the directory, the roots and the login.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ServerIdentity(String);

impl ServerIdentity {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl ResolvedServer {
    /// Covers the name and all that decides how the server is reached. Timeouts and the tool
    /// filter are not part of it.
    pub(crate) async fn identity(&self, host: &dyn Host) -> ServerIdentity {
        let mut digest = PartsDigest::default();
        digest.add_named("name", &self.name);
        if let Some(endpoint) = &self.endpoint {
            digest.add_named("endpoint", endpoint_identity(endpoint, host).await.as_str());
        }
        if let Some(oauth) = &self.oauth {
            digest.add_named("oauth", format!("{oauth:?}"));
        }
        if let Some(sandbox) = self.sandbox() {
            digest.add_named("sandbox", format!("{sandbox:?}"));
        }
        for command in self.secret_commands() {
            digest.add_named("secret", &command.name);
            for word in &command.words {
                digest.add_named("word", word.expose());
            }
        }
        for placeholder in &self.unresolved {
            digest.add_named("unresolved", placeholder);
        }
        ServerIdentity(digest.finish())
    }
}

/// The part of a server's identity that its endpoint makes up.
pub(crate) async fn endpoint_identity(endpoint: &Endpoint, host: &dyn Host) -> ServerIdentity {
    let mut digest = PartsDigest::default();
    match endpoint {
        Endpoint::Stdio(process) => add_process(&mut digest, process, host).await,
        Endpoint::Http(http) => add_http(&mut digest, http),
    }
    ServerIdentity(digest.finish())
}

async fn add_process(digest: &mut PartsDigest, process: &StdioEndpoint, host: &dyn Host) {
    // Every field is named, so that a new one cannot be forgotten here.
    let StdioEndpoint {
        command,
        args,
        inherited_env,
        env,
        dropped_env: _,
        cwd,
    } = process;
    digest.add_named("command", command.expose());
    for arg in args {
        digest.add_named("arg", arg.expose());
    }
    for (name, value) in inherited_env {
        let is_name = |ignored: &&str| ignored.eq_ignore_ascii_case(name);
        if !IGNORED_INHERITED_VARIABLES.iter().any(is_name) {
            digest.add_named("inherited", name);
            digest.add(value.expose());
        }
    }
    for (name, value) in env {
        digest.add_named("env", name);
        digest.add(value.expose());
    }
    digest.add_path("cwd", cwd.as_deref());
    let directory = cwd.as_ref().unwrap_or(&host.locations().working_dir);
    let finding = host.find_executable(command.expose(), process.search_path(), directory);
    digest.add_path("executable", finding.await.as_deref());
}

fn add_http(digest: &mut PartsDigest, http: &HttpEndpoint) {
    let HttpEndpoint {
        url,
        flavor,
        headers,
        tls,
    } = http;
    digest.add_named("url", url.expose());
    digest.add_named("flavor", format!("{flavor:?}"));
    for (name, value) in headers {
        digest.add_named("header", name);
        digest.add(value.expose());
    }
    let TlsSettings {
        skip_verification,
        client_cert,
        client_key,
        network,
    } = tls;
    digest.add_named("skipVerification", skip_verification.to_string());
    digest.add_path("clientCert", client_cert.as_deref());
    digest.add_path("clientKey", client_key.as_deref());
    add_network(digest, network);
}

fn add_network(digest: &mut PartsDigest, network: &NetworkSettings) {
    let NetworkSettings {
        extra_roots,
        http_proxy,
        https_proxy,
        no_proxy,
    } = network;
    for path in extra_roots {
        digest.add_path("root", Some(path));
    }
    if let Some(proxy) = http_proxy {
        digest.add_named("httpProxy", proxy.expose());
    }
    if let Some(proxy) = https_proxy {
        digest.add_named("httpsProxy", proxy.expose());
    }
    digest.add_named("noProxy", no_proxy);
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use serde_json::{Value, json};

    use super::*;
    use crate::testing::World;

    async fn identity_in(world: &World, entry: Value) -> ServerIdentity {
        world
            .config
            .replace(json!({"mcp": {"servers": {"s": entry}}}));
        let config = world.mcp().config().await.unwrap();
        let server = config.server("s").await.unwrap();
        server.identity(&*world.host).await
    }

    #[tokio::test]
    async fn whatever_reaches_the_server_changes_its_identity() {
        let url = "https://a.example";
        let entries = [
            json!({"command": "x"}),
            json!({"command": "y"}),
            json!({"command": "x", "args": ["a", "b"]}),
            json!({"command": "x", "args": ["ab"]}),
            json!({"command": "x", "env": {"A": "b"}}),
            json!({"command": "x", "env": {"A": "c"}}),
            json!({"command": "x", "cwd": "/project"}),
            json!({"url": url}),
            json!({"url": url, "transport": "streamable-http"}),
            json!({"url": url, "headers": {"A": "b"}}),
            json!({"url": url, "sslVerify": false}),
            json!({"url": url, "auth": "oauth"}),
            json!({"url": url, "auth": "oauth", "oauth": {"scope": "write"}}),
        ];
        let world = World::default();
        let mut seen = HashSet::new();
        for entry in entries {
            let identity = identity_in(&world, entry.clone()).await;
            assert!(seen.insert(identity), "{entry}");
        }
    }

    #[tokio::test]
    async fn the_executable_counts_and_the_search_path_does_not() {
        let world = World::default();
        world.host.set_file("/bin/x", "#!");
        world.host.set_file("/venv/x", "#!");
        let with_path = async |path: &str, entry: Value| {
            world.host.set_variable("PATH", path);
            identity_in(&world, entry).await
        };
        let plain = with_path("/bin", json!({"command": "x"})).await;
        let slower = json!({"command": "x", "requestTimeoutMs": 9});
        assert_eq!(with_path("/tmp/run-7:/bin", slower).await, plain);
        assert_ne!(
            with_path("/venv:/bin", json!({"command": "x"})).await,
            plain
        );
    }
}
