// Keeps the registry in memory, and calls a tool of the server whose URL is the first argument.
import { type ConfigStore, McpError, open } from "openclaw-mcp";

let stored = { document: {}, revision: "0" };
const configStore: ConfigStore = {
  load: async () => stored,
  async save(mcp, base) {
    if (base !== stored.revision)
      throw new McpError("conflict", "Someone else was faster.");
    stored = { document: { mcp }, revision: String(Number(base) + 1) };
    return stored.revision;
  },
};

const mcp = open({ configStore });
const { probe } = await mcp.add("demo", {
  url: process.argv[2],
  transport: "streamable-http",
});
console.log(probe?.tools.join(" "));

const runtime = await mcp.runtime();
console.log(
  await runtime.call(
    "demo__echo",
    { message: "hello" },
    { signal: AbortSignal.timeout(30_000) },
  ),
);
await runtime.close();

try {
  await mcp.unset("dmeo");
} catch (error) {
  if (!(error instanceof McpError)) throw error;
  console.log(`${error.kind}: ${error.hint}`);
}
