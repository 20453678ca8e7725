// Runs the shared table through the installed package.
const { readFileSync } = require("node:fs");
const { open } = require("openclaw-mcp");

const mcp = open();
const operations = {
  set: async (name, value) =>
    (await mcp.set(name, JSON.parse(value))).definition,
  show: (name) => mcp.show(name),
  include: async (name, value) =>
    (await mcp.selectTools(name, { include: value.split(",") })).definition,
  disable: async (name) =>
    (await mcp.configure(name, { enabled: false })).definition,
  unset: (name) => mcp.unset(name).then(() => "removed"),
  status: async () =>
    (await mcp.status()).servers.map(
      ({ name, ok, launch }) => `${name}|${ok}|${launch}`,
    ),
  doctor: async () =>
    (await mcp.doctor()).servers.flatMap(({ issues }) =>
      issues.map(({ message }) => message),
    ),
  probe: async (name) => (await mcp.probe(name)).tools,
  // The runtime is left open: that must not keep the process alive.
  call: async (name, value) =>
    (await mcp.runtime()).call(name, JSON.parse(value)),
  project: async (name) => (await mcp.project(name)).config,
};

(async () => {
  for (const [operation, ...args] of readFileSync("cases.tsv", "utf8")
    .split("\n")
    .map((line) => line.split("\t"))) {
    console.log(
      JSON.stringify(
        await operations[operation](...args).catch(({ message }) => ({
          error: message.split("\n")[0],
        })),
      ),
    );
  }
})();
