//! The methods of a runtime.

use openclaw_mcp_core::{Catalog, InspectedTool, Inspection, JsonObject, RawJson, Runtime, Saved};

use crate::table::table;

table!((runtime: Runtime, listener) {
    /// The tools of all servers, which are started if need be.
    catalog() -> Catalog {
        runtime.catalog().await
    }

    /// Calls a tool by its name in the catalog.
    call(name: String, args: Option<JsonObject>) -> RawJson {
        runtime.call(&name, args.unwrap_or_default(), listener).await?
    }

    /// Calls a tool by its server and that server's own name for it.
    call_tool(server: String, tool: String, args: Option<JsonObject>) -> RawJson {
        runtime.call_tool(&server, &tool, args.unwrap_or_default(), listener).await?
    }

    /// The tools, resources and prompts of one server.
    inspect(server: String) -> Inspection {
        runtime.inspect(&server).await?
    }

    /// Reads a resource.
    read_resource(server: String, uri: String) -> RawJson {
        runtime.read_resource(&server, &uri).await?
    }

    /// Fetches a prompt.
    get_prompt(server: String, name: String, args: Option<JsonObject>) -> RawJson {
        runtime.get_prompt(&server, &name, args.unwrap_or_default()).await?
    }

    /// Reads the config now, and retries failed servers at their next use.
    reload() -> () {
        runtime.reload().await?
    }

    /// The tools whose names or descriptions match some of the words, best first.
    search_tools(words: String) -> Catalog {
        runtime.search_tools(&words).await
    }

    /// One tool that can be called, by its server's own name for it.
    inspect_tool(server: String, tool: String) -> InspectedTool {
        runtime.inspect_tool(&server, &tool).await?
    }

    /// Saves a filter that offers this tool, and treats the others as before.
    offer_tool(server: String, tool: String) -> Saved {
        runtime.offer_tool(&server, &tool).await?
    }

    /// Saves a filter that hides this tool, and treats the others as before.
    hide_tool(server: String, tool: String) -> Saved {
        runtime.hide_tool(&server, &tool).await?
    }

    /// From now on, the catalog may come from what was stored, and start no server.
    use_stored_catalogs() -> () {
        runtime.use_stored_catalogs()
    }

    /// Tells the connected servers to ask for their roots again.
    roots_changed() -> () {
        runtime.roots_changed()
    }

    /// Reads the config now, and reconnects every server at its next use.
    restart() -> () {
        runtime.restart().await?
    }

    /// Ends every connection and process.
    close() -> () {
        runtime.close().await
    }
});
