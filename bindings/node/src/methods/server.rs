//! The methods of a hosted server.

use openclaw_mcp_bindings_shared::HostedServer;

use crate::table::table;

table!((server: HostedServer, _) {
    /// Makes a proxy read the config now, and retry failed servers at their next use.
    reload() -> () {
        server.runtime()?.reload().await?
    }

    /// Ends every session and listener, and then the servers or the link behind them.
    close() -> () {
        server.close().await
    }
});
