// Runs the shared table of cases through the installed package.
const { readFileSync } = require("node:fs");
const { open } = require("openclaw-mcp");

const mcp = open();

const operations = {
  async set(name, json) {
    const saved = await mcp.set(name, JSON.parse(json));
    return saved.definition;
  },
  show(name) {
    return mcp.show(name);
  },
  async include(name, tools) {
    const saved = await mcp.selectTools(name, { include: tools.split(",") });
    return saved.definition;
  },
  async disable(name) {
    const saved = await mcp.configure(name, { enabled: false });
    return saved.definition;
  },
  async unset(name) {
    await mcp.unset(name);
    return "removed";
  },
  async status() {
    const { servers } = await mcp.status();
    return servers.map(({ name, ok, launch }) => `${name}|${ok}|${launch}`);
  },
  async doctor() {
    const { servers } = await mcp.doctor();
    const issues = servers.flatMap((server) => server.issues);
    return issues.map((issue) => issue.message);
  },
  async probe(name) {
    const { tools } = await mcp.probe(name);
    return tools;
  },
  async call(tool, json) {
    // The runtime is left open, which must not keep the process alive.
    const runtime = await mcp.runtime();
    return runtime.call(tool, JSON.parse(json));
  },
  async project(client) {
    const { config } = await mcp.project(client);
    return config;
  },
};

async function perform([operation, ...args]) {
  try {
    return await operations[operation](...args);
  } catch (error) {
    const [firstLine] = error.message.split("\n");
    return { error: firstLine };
  }
}

async function main() {
  for (const line of readFileSync("cases.tsv", "utf8").split("\n")) {
    const result = await perform(line.split("\t"));
    console.log(JSON.stringify(result));
  }
}

main();
