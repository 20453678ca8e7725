// Runs the shared table of cases through the installed package.
const { createReadStream, readFileSync } = require("node:fs");
const { PassThrough } = require("node:stream");
const { text } = require("node:stream/consumers");
const { open } = require("openclaw-mcp");

const mcp = open();

/** Serves the client whose messages are in the file. Returns what it was sent. */
async function serveFile(server, file) {
  const output = new PassThrough();
  const sent = text(output);
  await server.serve(createReadStream(file, { highWaterMark: 7 }), output);
  await server.close();
  return sent;
}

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
    const runtime = await mcp.runtime({ clientName: "runner" });
    return runtime.call(tool, JSON.parse(json));
  },
  async project(client) {
    const { config } = await mcp.project(client);
    return config;
  },
  async rename(name, to) {
    await mcp.rename(name, to);
    return mcp.show(to);
  },
  async group(name, group) {
    const saved = await mcp.configure(name, { group: [group] });
    return saved.definition;
  },
  async search(words) {
    const { servers } = await mcp.searchIndex(words);
    return servers.map(({ id, version }) => `${id}@${version}`);
  },
  async addFromIndex(name, id, input, value) {
    const values = { [input]: value };
    const draft = await mcp.draftFromIndex(name, id, { values });
    await draft.add();
    return mcp.show(name);
  },
  async sync(client, group) {
    const { files } = await mcp.sync({ clients: [client], groups: [group] });
    const entries = files.flatMap((file) => file.entries);
    return entries.map(({ name, outcome }) => `${name}|${outcome}`);
  },
  async guard(name, tool) {
    const { guards } = await mcp.changeGuards(name, { ask: [tool] });
    return guards.ask;
  },
  async history() {
    const entries = await mcp.history();
    return entries.map((entry) => entry.summary);
  },
  async undo() {
    await mcp.undo();
    return operations.history();
  },
  async setSecret(name, value) {
    await mcp.setSecret(name, value);
    const { secrets } = await mcp.listSecrets();
    return secrets.map((secret) => secret.name);
  },
  async proxy(name) {
    return serveFile(await mcp.proxyServer({ servers: [name] }), "proxy.jsonl");
  },
  async serve(url) {
    const server = await mcp.bridgeServer({ bridge: { url, readOnly: true } });
    return serveFile(server, "serve.jsonl");
  },
  async activity() {
    await mcp.flushRecords();
    const records = await mcp.activity();
    return records.map((one) => `${one.server}|${one.tool}|${one.outcome}`);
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
