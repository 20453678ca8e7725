// Keeps the registry in memory, and calls a tool of the server whose URL is the
// first argument.
import { type ConfigStore, McpError, open } from "openclaw-mcp";

let stored = { document: {}, revision: "0" };
const configStore: ConfigStore = {
  async load() {
    return stored;
  },
  async save(mcp, base) {
    if (base !== stored.revision) {
      throw new McpError(
        "conflict",
        "The config has changed since it was read.",
      );
    }
    const revision = String(Number(base) + 1);
    stored = { document: { mcp }, revision };
    return revision;
  },
};

// Add the server. It is probed first, which lists its tools.
const url = process.argv[2];
const mcp = open({ configStore });
const { probe } = await mcp.add("demo", { url, transport: "streamable-http" });
console.log(probe?.tools.join(" "));

// Call one of them.
const runtime = await mcp.runtime();
const signal = AbortSignal.timeout(30_000);
const result = await runtime.call(
  "demo__echo",
  { message: "hello" },
  { signal },
);
console.log(result);
await runtime.close();

// An error has a kind and a hint. Here the name is misspelled.
try {
  await mcp.unset("dmeo");
} catch (error) {
  if (!(error instanceof McpError)) {
    throw error;
  }
  console.log(`${error.kind}: ${error.hint}`);
}
