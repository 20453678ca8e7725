//! Which servers run, in a daemon or in this runtime.

use serde::Serialize;

use super::{EnabledServer, Runtime, SharedServerState, SharedServerStatus};

/// One enabled server, and where it runs. A copy that another process has started is not known.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LiveServer {
    /// Its key in `mcp.servers`.
    pub name: String,
    /// Its copies in the daemon that are not stopped: one for each group of callers.
    pub in_daemon: Vec<SharedServerStatus>,
    /// The copy that this runtime has started by itself, unless it is stopped.
    pub in_runtime: Option<SharedServerStatus>,
}

impl Runtime {
    /// The enabled servers, in file order. It starts none.
    ///
    /// `shared` is what the daemon says about its servers, and is empty if no daemon runs.
    pub fn live_servers(&self, shared: &[SharedServerStatus]) -> Vec<LiveServer> {
        let mut servers = Vec::new();
        for server in self.server_set().iter() {
            let in_daemon: Vec<SharedServerStatus> = shared
                .iter()
                .filter(|copy| copy.name == server.name)
                .filter(|copy| copy.state != SharedServerState::Stopped)
                .cloned()
                .collect();
            let own = own_status(server);
            let is_shown = match own.state {
                SharedServerState::Stopped => false,
                // A start that fails in the daemon fails here too, and the daemon knows more.
                SharedServerState::Failed => in_daemon.is_empty(),
                SharedServerState::Starting | SharedServerState::Running => true,
            };
            servers.push(LiveServer {
                name: server.name.clone(),
                in_daemon,
                in_runtime: is_shown.then_some(own),
            });
        }
        servers
    }
}

/// A connection through the daemon counts as stopped, since the daemon reports that server.
fn own_status(server: &EnabledServer) -> SharedServerStatus {
    let mut status = SharedServerStatus {
        name: server.name.clone(),
        ..SharedServerStatus::default()
    };
    match &server.upstream {
        Ok(upstream) if upstream.is_attached() => {}
        Ok(upstream) => {
            status.state = upstream.process_state();
            if status.state == SharedServerState::Failed {
                status.last_error = Some(upstream.last_failure().with_advice());
            } else if let Some(connection) = upstream.current_connection() {
                status.pids.extend(connection.process_id());
            }
        }
        Err(error) => {
            status.state = SharedServerState::Failed;
            status.last_error = Some(error.with_advice());
        }
    }
    status
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{World, assert_fails, options};

    #[tokio::test(start_paused = true)]
    async fn a_server_is_stopped_until_it_is_used_and_a_failure_has_its_reason() {
        let world = World::with_servers(json!({"s": {"command": "x"}, "down": {"command": "y"}}));
        world.servers.add("x", &["t"]);
        let runtime = world.mcp().runtime(options(json!({}))).await.unwrap();
        let own = |index: usize| runtime.live_servers(&[]).remove(index).in_runtime;
        assert_eq!([own(0), own(1)], [None, None]);

        let diagnostics = runtime.catalog().await.diagnostics;
        assert_eq!(own(0).unwrap().state, SharedServerState::Running);
        let down = own(1).unwrap();
        assert_eq!(down.state, SharedServerState::Failed);
        assert!(down.last_error.unwrap().contains(&diagnostics[0].message));

        let crash = options(json!({"crash": true}));
        assert_fails(runtime.call("s__t", crash, None).await, "crashed");
        assert_eq!(own(0).unwrap().state, SharedServerState::Failed);
    }

    #[tokio::test(start_paused = true)]
    async fn a_failure_is_shown_once_if_the_daemon_has_it_too() {
        let world = World::with_servers(json!({"down": {"command": "y"}}));
        let runtime = world.mcp().runtime(options(json!({}))).await.unwrap();
        runtime.catalog().await;
        let copy = |state| SharedServerStatus {
            name: "down".into(),
            state,
            ..SharedServerStatus::default()
        };
        let failed = copy(SharedServerState::Failed);
        let shared = [copy(SharedServerState::Stopped), failed.clone()];
        let server = runtime.live_servers(&shared).remove(0);
        assert_eq!(server.in_daemon, [failed]);
        assert_eq!(server.in_runtime, None);
    }
}
