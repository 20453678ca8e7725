//! Reads the record of tool calls, and the logs of servers.

use crate::ports::{ActivityQuery, ActivityRecord, ActivityStore, LogLine, LogQuery};
use crate::{Error, OpenClawMcp, Result};

impl OpenClawMcp {
    /// The recorded tool calls and approval decisions of all processes, oldest first.
    ///
    /// Fails for a server that is neither saved nor on record.
    pub async fn activity(&self, query: &ActivityQuery) -> Result<Vec<ActivityRecord>> {
        let store = self.activity_store()?;
        self.ports.flush_daemons_records().await;
        let records = store.records(query).await?;
        if records.is_empty()
            && let Some(server) = &query.server
        {
            let at_any_time = ActivityQuery {
                since_ms: None,
                ..query.clone()
            };
            if store.records(&at_any_time).await?.is_empty() {
                self.require_saved(server).await?;
            }
        }
        Ok(records)
    }

    /// What the processes of servers have printed, without secrets and oldest first.
    ///
    /// To follow a log, ask again with the id of the last line. Without an id, it fails for a
    /// server that is neither saved nor on record.
    pub async fn server_logs(&self, query: &LogQuery) -> Result<Vec<LogLine>> {
        let lines = self.activity_store()?.lines(query).await?;
        if lines.is_empty()
            && query.after_id.is_none()
            && let Some(server) = &query.server
        {
            self.require_saved(server).await?;
        }
        Ok(lines)
    }

    /// Waits until the calls, logs and catalogs so far are written. A program does this before it
    /// exits, unless it has just closed its runtime. A locked database holds it up for under a second.
    pub async fn flush_records(&self) {
        self.ports.flush_records().await;
    }

    fn activity_store(&self) -> Result<&dyn ActivityStore> {
        let store = self.ports.activity.as_deref();
        store.ok_or_else(|| Error::unsupported("recorded calls and logs"))
    }

    /// An empty answer for a misspelt name would look like a server that was never used.
    async fn require_saved(&self, server: &str) -> Result<()> {
        self.unchecked_config().await?.entry(server)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::JsonObject;
    use crate::testing::{World, assert_fails, object, options};

    #[tokio::test(start_paused = true)]
    async fn a_runtime_with_a_client_name_records_how_each_call_ended() {
        let world = World::with_servers(json!({"s": {"command": "x"}, "down": {"command": "y"}}));
        world.servers.add("x", &["t"]);
        let mcp = world.mcp();
        let unnamed = mcp.runtime(options(json!({}))).await.unwrap();
        unnamed.call("s__t", JsonObject::new(), None).await.unwrap();

        let named = options(json!({"clientName": "script"}));
        let runtime = mcp.runtime(named).await.unwrap();
        let failing = object(json!({"fail": true}));
        runtime.call("s__t", failing, None).await.unwrap();
        let slow = object(json!({"ms": 300}));
        runtime.call_tool("s", "t", slow, None).await.unwrap();
        let typed = runtime.call_tool_typed("down", "t", JsonObject::new(), &[], None);
        assert_fails(typed.await, "down");

        let mut seen = Vec::new();
        for record in mcp.activity(&ActivityQuery::default()).await.unwrap() {
            assert_eq!(record.client, "script");
            seen.push(json!([
                record.server,
                record.duration_ms / 100,
                record.outcome
            ]));
        }
        let expected = json!([["s", 0, "tool-error"], ["s", 3, "ok"], ["down", 0, "error"]]);
        assert_eq!(json!(seen), expected);
    }

    #[tokio::test(start_paused = true)]
    async fn a_log_has_no_secret_and_outlives_its_server() {
        let entry = json!({"command": "x", "env": {"API_KEY": "k3y-0123"}});
        let world = World::with_servers(json!({"s": entry}));
        let server = world.servers.add("x", &["t"]);
        let mcp = world.mcp();
        let runtime = mcp.runtime(options(json!({}))).await.unwrap();
        runtime.catalog().await;
        let listener = server.lock().clients()[0].listener.clone();
        let long_line = format!("{} k3y-0123", "x".repeat(995));
        for line in [
            "no entry for k3y-0123",
            "-----BEGIN PRIVATE KEY-----",
            "c2VjcmV0",
            "-----END PRIVATE KEY-----",
            &long_line,
        ] {
            listener.printed(line);
        }
        mcp.unset("s").await.unwrap();

        let of = |server: &str| LogQuery {
            server: Some(server.into()),
            after_id: None,
        };
        let lines = mcp.server_logs(&of("s")).await.unwrap();
        let texts: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
        assert_eq!(texts[..2], ["no entry for ***", "***"]);
        assert!(texts[2].ends_with(" ***"), "{}", texts[2]);
        assert_fails(mcp.server_logs(&of("typo")).await, "no MCP server named");
    }
}
