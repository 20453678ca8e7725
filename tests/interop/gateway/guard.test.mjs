// Held calls that the owner answers in a Telegram chat, through a real Gateway.
// The tests run in order.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { after, test } from "node:test";

import { CONFIG, Home } from "../lib/home.mjs";
import { GUEST, startLab } from "../lib/lab/index.mjs";
import { connect, peer } from "../lib/mcp.mjs";
import { until } from "../lib/processes.mjs";

const lab = await startLab();
const home = new Home();
after(async () => {
  await home.close();
  await lab.close();
});

home.write("files/kept.txt", "kept");
const filesystem = peer.resolve(
  "@modelcontextprotocol/server-filesystem/dist/index.js",
);
home.write(CONFIG, {
  gateway: { port: Number(new URL(lab.url).port), auth: { token: lab.token } },
  mcp: {
    servers: {
      files: {
        command: process.execPath,
        args: [filesystem, home.path("files")],
      },
    },
  },
});
await home.ours("guard", "files", "--ask", "write_*", "--ask-in-chat");
const proxy = await connect(home, ["proxy"]);

/**
 * Starts a call that writes a file, and waits for its question in the chat.
 * @param {string} name
 * @param {string} [content]
 */
async function beginWrite(name, content = "new") {
  const since = lab.outbound().length;
  const path = home.path(`files/${name}`);
  const result = proxy.client.callTool(
    { name: "files__write_file", arguments: { path, content } },
    undefined,
    { timeout: 180_000 },
  );
  const question = await until(
    () =>
      lab
        .outbound({ since })
        .find(
          ({ method, params }) =>
            method === "sendMessage" && params.reply_markup,
        ),
    "a question with buttons",
  );
  const buttons = question.params.reply_markup.inline_keyboard.flat();
  return {
    result,
    messageId: question.messageId,
    text: question.params.text,
    labels: buttons.map((button) => button.text),
    hasRun: () => existsSync(path),
  };
}

async function waitingCalls() {
  const listed = await home.ours("approvals", "list", "--json");
  return JSON.parse(listed.stdout).approvals;
}

test("a button releases one held call, and another refuses one", async () => {
  const wanted = await beginWrite("wanted.txt");
  const unwanted = await beginWrite("unwanted.txt");
  assert.match(wanted.text, /interop[^]*files[^]*write_file[^]*wanted\.txt/);
  assert.deepEqual(wanted.labels, ["Allow Once", "Deny"]);
  const path = home.path("files/kept.txt");
  await proxy.call("files__read_text_file", { path });
  assert.ok(!wanted.hasRun());

  await lab.press({ messageId: wanted.messageId, label: "Allow Once" });
  assert.ok(!(await wanted.result).isError);
  assert.equal(home.read("files/wanted.txt"), "new");

  const guest = { messageId: unwanted.messageId, from: GUEST };
  await lab.press({ ...guest, label: "Allow Once" });
  await lab.press({ messageId: unwanted.messageId, label: "Deny" });
  const refusal = await unwanted.result;
  assert.ok(refusal.isError);
  assert.match(refusal.content[0].text, /denied/);
  assert.ok(!unwanted.hasRun());
  assert.deepEqual(await waitingCalls(), []);
});

test("a call that is too long for the chat can only be refused there", async () => {
  const long = await beginWrite("long.txt", "🦀 word ".repeat(100));
  assert.match(long.text, /\[CUT\]/);
  assert.deepEqual(long.labels, ["Deny"]);
  await lab.press({ messageId: long.messageId, label: "Deny" });
  assert.ok((await long.result).isError);
  assert.ok(!long.hasRun());
});

test("markup stays text, and an answer from a terminal settles the chat", async () => {
  const held = await beginWrite("link.txt", "``` [a](https://b.example) <i>");
  assert.match(held.text, /\[a\]\(https:\/\/b\.example\)/);
  assert.doesNotMatch(held.text, /<a |<i>/);
  const since = lab.outbound().length;
  const [{ id }] = await waitingCalls();
  await home.ours("approvals", "allow", id);
  assert.ok(!(await held.result).isError);
  await until(
    () =>
      lab
        .outbound({ since })
        .some(({ messageId }) => messageId === held.messageId),
    "an edit of the question",
  );
});
