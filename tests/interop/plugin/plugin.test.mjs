// The plugin of examples/openclaw-guarded-tools: packed, installed by OpenClaw, and used
// by the agent of a real Gateway. The tests run in order.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";

import { BINARY, Home } from "../lib/home.mjs";
import { GUEST, startLab } from "../lib/lab/index.mjs";
import { peer } from "../lib/mcp.mjs";
import { until } from "../lib/processes.mjs";

const REPOSITORY = join(import.meta.dirname, "../../..");

const home = new Home().write("files/kept.txt", "kept text");
after(() => home.close());

async function packPlugin() {
  const out = home.path("tarballs");
  await home.succeed("node", [
    join(REPOSITORY, "bindings/node/pack.mjs"),
    ...["--from", dirname(BINARY), "--out", out],
  ]);
  const { stdout } = await home.succeed("node", [
    join(REPOSITORY, "examples/openclaw-guarded-tools/pack.mjs"),
    out,
  ]);
  return stdout.trim();
}

async function installPlugin(env) {
  const source = `npm-pack:${await packPlugin()}`;
  await home.succeed(
    "openclaw",
    ["plugins", "install", source, "--force", "--accept-capabilities"],
    { env: { ...env, npm_config_offline: "true" } },
  );
  const setting = "plugins.entries.guarded-tools.config.servers";
  const servers = JSON.stringify(["files", "broken", "paused"]);
  await home.succeed("openclaw", ["config", "set", setting, servers], { env });
}

const filesystem = peer.resolve(
  "@modelcontextprotocol/server-filesystem/dist/index.js",
);
const lab = await startLab(
  {
    tools: { allow: undefined, profile: "coding", deny: ["bundle-mcp"] },
    mcp: {
      servers: {
        files: {
          command: process.execPath,
          args: [filesystem, home.path("files")],
        },
        broken: { command: "no-such-server" },
        paused: { command: "no-such-server", enabled: false },
        unnamed: { command: "no-such-server" },
      },
    },
  },
  { beforeStart: installPlugin },
);
after(lab.close);
home.env.OPENCLAW_STATE_DIR = lab.stateDir;
await home.ours("guard", "files", "--ask", "write_*");

function call(name, args, options) {
  return lab.agentCalls("mcp_call", { name, arguments: args }, options);
}

/** Makes the agent write a file, and waits for the question in the chat. */
async function beginWrite(name, content = "new") {
  const since = lab.outbound().length;
  const path = home.path(`files/${name}`);
  const turn = call("files__write_file", { path, content });
  const question = await until(
    () => lab.outbound({ since }).find(({ params }) => params.reply_markup),
    "a question with buttons",
  );
  const buttons = question.params.reply_markup.inline_keyboard.flat();
  return {
    turn,
    text: question.params.text,
    labels: buttons.map((button) => button.text),
    press: (label, from) =>
      lab.press({ messageId: question.messageId, label, from }),
    hasRun: () => existsSync(path),
  };
}

test("the agent finds the servers' tools, and has no way past the plugin", async () => {
  const { offered, result } = await lab.agentCalls("mcp_tools", {});
  assert.match(result, /^files__write_file: /m);
  assert.match(result, /^Left out, broken: .*no-such-server/m);
  assert.ok(offered.includes("mcp_call"));
  assert.ok(!offered.some((name) => name.startsWith("files__")));
  assert.doesNotMatch(readFileSync(lab.log, "utf8"), /past every guard/);

  const one = await lab.agentCalls("mcp_tools", { name: "files__write_file" });
  const { inputSchema } = JSON.parse(one.result);
  assert.deepEqual(inputSchema.required, ["path", "content"]);
});

test("only the named servers are offered, and a disabled one costs a warning", async () => {
  const { result } = await lab.agentCalls("mcp_tools", {});
  assert.doesNotMatch(result, /unnamed|paused/);
  assert.match(readFileSync(lab.log, "utf8"), /paused\S* is disabled/);
});

test("a tool without a guard runs at once, and failures reach the model", async () => {
  const path = home.path("files/kept.txt");
  const read = await call("files__read_text_file", { path }, { from: GUEST });
  assert.equal(read.result, "kept text");

  const missing = home.path("files/missing.txt");
  const failed = await call("files__read_text_file", { path: missing });
  assert.match(failed.result, /error[^]*ENOENT/);
  const misspelled = await call("files__read_text_fil", { path });
  assert.match(misspelled.result, /error[^]*read_text_file/);
});

test("a held call is an approval of the Gateway, and runs once the owner allows it", async () => {
  const write = await beginWrite("wanted.txt");
  assert.match(write.text, /files[^]*write_file[^]*wanted\.txt/);
  assert.deepEqual(write.labels, ["Allow Once", "Deny"]);
  assert.partialDeepStrictEqual(await lab.rpc("plugin.approval.list", {}), [
    { request: { pluginId: "guarded-tools", toolName: "mcp_call" } },
  ]);
  assert.ok(!write.hasRun());

  await write.press("Allow Once");
  assert.match((await write.turn).result, /Successfully wrote/);
  assert.equal(home.read("files/wanted.txt"), "new");

  const activity = await until(async () => {
    const { stdout } = await home.ours("activity", "--json");
    return stdout.includes("write_file") && stdout;
  }, "the call in the activity");
  assert.match(activity, /"client": "openclaw"/);
});

test("the same call is asked about again, and a guest cannot allow it", async () => {
  home.write("files/wanted.txt", "edited");
  const write = await beginWrite("wanted.txt");
  await write.press("Allow Once", GUEST);
  await write.press("Deny");
  assert.match((await write.turn).result, /denied/i);
  assert.equal(home.read("files/wanted.txt"), "edited");
});

test("markup and hidden characters stay text, and a long call can only be denied", async () => {
  const start = "``` [a](https://b.example) \u202e ";
  const write = await beginWrite("long.txt", start + "🦀 word ".repeat(100));
  assert.match(write.text, /\[a\]\(https:\/\/b\.example\) \\u\{202e\}/);
  assert.match(write.text, /\[CUT\]/);
  assert.deepEqual(write.labels, ["Deny"]);
  await write.press("Deny");
  assert.match((await write.turn).result, /denied/i);
  assert.ok(!write.hasRun());
});

test("the running plugin follows a change of the guards", async () => {
  await home.ours("guard", "files", "--off");
  const path = home.path("files/free.txt");
  const { result } = await call("files__write_file", { path, content: "x" });
  assert.match(result, /Successfully wrote/);
});
