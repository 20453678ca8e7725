// The bridge against a real Gateway. The tests share one, and run in order.
import assert from "node:assert/strict";
import { once } from "node:events";
import { statSync } from "node:fs";
import { connect as dial, createServer } from "node:net";
import { after, test } from "node:test";

import { BINARY, CONFIG, Home } from "../lib/home.mjs";
import { GUEST, OWNER, startLab } from "../lib/lab/index.mjs";
import { connect, listen } from "../lib/mcp.mjs";
import { until } from "../lib/processes.mjs";

const { deepEqual: same, partialDeepStrictEqual: has } = assert;
const [lab, home] = [await startLab(), new Home()];
after(() => home.close().then(lab.close));

const owner = await lab.inbound({ text: "hello", reply: "hi" });
const guest = await lab.inbound({
  from: GUEST,
  text: "see file",
  attachment: { name: "note.txt", type: "text/plain", base64: btoa("a note") },
});
const topic = await lab.inbound({
  chat: -1003003,
  topic: 7,
  text: "in a topic",
});
const key = ({ sessionKey }) => ({ session_key: sessionKey });
const serve = (url, ...flags) => [
  "serve",
  "--url",
  url,
  "--token-file",
  lab.tokenFile,
  ...flags,
];

async function open(to, options) {
  const bridge = await connect(home, to, options);
  const events = async () =>
    (await bridge.call("events_poll", { limit: 200 })).events;
  const conversations = async (input) =>
    (await bridge.call("conversations_list", input)).conversations;
  await conversations();
  return {
    ...bridge,
    events,
    conversations,
    event: (matches) =>
      until(async () => (await events()).find(matches), String(matches)),
  };
}

async function delivered(action) {
  const since = lab.outbound().length;
  return [await action(), lab.outbound({ since })];
}

/** A relay to the Gateway whose link can be cut. */
async function startRelay() {
  const relay = { sockets: [], isCut: false, dropsAnswers: false };
  const server = createServer((inner) => {
    if (relay.isCut) return inner.destroy();
    const outer = dial(new URL(lab.url).port, "127.0.0.1");
    inner.on("error", () => {}).pipe(outer.on("error", () => {}));
    outer
      .on("data", (bytes) => relay.dropsAnswers || inner.write(bytes))
      .on("close", () => inner.destroy());
    relay.sockets.push(inner, outer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  home.onClose(() => server.close());
  return Object.assign(relay, {
    url: `ws://127.0.0.1:${server.address().port}`,
    cut: () => relay.sockets.splice(0).forEach((socket) => socket.destroy()),
  });
}

const relay = await startRelay();
const bridge = await open(serve(relay.url));
const permissions = async (of = bridge) =>
  (await of.call("permissions_list_open")).approvals.map(({ id }) => id);
const ask = (request_id) =>
  bridge.client.notification({
    method: "notifications/claude/channel/permission_request",
    params: {
      request_id,
      tool_name: "Bash",
      description: "List",
      input_preview: "ls",
    },
  });

test("conversations have routes, and limit counts only those that do", async () => {
  const { key: unrouted } = await lab.rpc("sessions.create", {
    label: "no route",
  });
  has(await bridge.conversations(), [
    { sessionKey: topic.sessionKey, threadId: 7 },
    { to: `telegram:${GUEST}` },
    { to: `telegram:${OWNER}`, lastMessagePreview: "hi" },
  ]);
  has(await bridge.conversations({ limit: 1, channel: "Telegram" }), [
    { sessionKey: topic.sessionKey },
  ]);
  same(
    [
      (await bridge.conversations({ search: "Gus" })).length,
      await bridge.conversations({ channel: "slack" }),
    ],
    [1, []],
  );
  has(await bridge.call("conversation_get", key(owner)), {
    conversation: { accountId: "default" },
  });
  assert.match(
    await bridge.refusal("conversation_get", { session_key: unrouted }),
    /no stored route/,
  );
  assert.match(
    await bridge.refusal("messages_send", {
      session_key: "agent:main:none",
      text: "lost",
    }),
    /no conversation/,
  );
  same(
    statSync(home.path(".openclaw/openclaw-mcp/device.json")).mode & 0o777,
    0o600,
  );
});

test("messages and their attachments can be read", async () => {
  has(await bridge.call("messages_read", { ...key(owner), limit: 2 }), {
    messages: [{ role: "user", content: "hello" }, { role: "assistant" }],
  });
  const { attachments } = await bridge.call("attachments_fetch", {
    ...key(guest),
    message_id: guest.messageId,
  });
  has(attachments, [
    { type: "openclaw_media", media: { fileName: "note.txt" } },
  ]);
  assert.match(
    await bridge.refusal("attachments_fetch", {
      ...key(owner),
      message_id: "none",
    }),
    /no message/,
  );
});

test("an inbound message wakes a waiter and is pushed to Claude", async () => {
  same(
    (await bridge.call("events_wait", { timeout_ms: 100, ...key(topic) }))
      .event,
    null,
  );
  const [{ event }] = await Promise.all([
    bridge.call("events_wait", { ...key(topic), timeout_ms: 120_000 }),
    lab.inbound({ chat: -1003003, topic: 7, text: "live" }),
  ]);
  has(event, {
    type: "message",
    role: "user",
    text: "live",
    raw: { senderIsOwner: true },
  });
  await bridge.event(({ role }) => role === "assistant");
  has(bridge.heard("claude/channel"), [
    { content: "live", meta: { thread_id: "7", message_id: event.messageId } },
  ]);
  same(bridge.heard("claude/channel").length, 1);
});

test("the chat sees a reply, a file, an edit, a reaction and a deletion", async () => {
  const [{ result }, sent] = await delivered(() =>
    bridge.call("messages_send", {
      ...key(topic),
      text: "héllo 🦀",
      reply_to: topic.messageId,
    }),
  );
  has(sent, [
    {
      method: "sendMessage",
      params: { chat_id: "-1003003", message_thread_id: 7, text: "héllo 🦀" },
    },
  ]);
  same(
    String(
      sent[0].params.reply_to_message_id ??
        sent[0].params.reply_parameters.message_id,
    ),
    topic.channelMessageId,
  );
  const copy = await bridge.event(({ text }) => text === "héllo 🦀");
  const [, actions] = await delivered(async () => {
    await bridge.call("messages_send", {
      ...key(owner),
      text: "a file",
      attachment: {
        filename: "a.txt",
        content_type: "text/plain",
        base64: btoa("12345"),
      },
    });
    await bridge.call("messages_edit", {
      ...key(topic),
      message_id: copy.messageId,
      text: "edited",
    });
    await bridge.call("messages_react", {
      ...key(owner),
      message_id: owner.messageId,
      emoji: "👍",
    });
    await bridge.call("messages_delete", {
      ...key(topic),
      message_id: result.messageId,
    });
  });
  const own = Number(result.messageId);
  has(actions, [
    { method: "sendDocument" },
    { method: "editMessageText", messageId: own, params: { text: "edited" } },
    { method: "setMessageReaction", messageId: Number(owner.channelMessageId) },
    { method: "deleteMessage", messageId: own },
  ]);
  assert.match(
    await bridge.refusal("messages_react", {
      ...key(owner),
      message_id: owner.messageId,
      emoji: "no emoji",
    }),
    /refused/,
  );
  assert.match(
    await bridge.refusal("messages_delete", {
      ...key(owner),
      message_id: guest.messageId,
    }),
    /no message/,
  );
});

test("approvals are announced, listed and settled", async () => {
  for (const [kind, decision] of [
    ["exec", "allow-once"],
    ["plugin", "deny"],
  ]) {
    const { id } = await lab.approval({ kind });
    await bridge.event(
      ({ type, raw }) => type === `${kind}_approval_requested` && raw.id === id,
    );
    same(await permissions(), [id]);
    await bridge.call("permissions_respond", { kind, id, decision });
    has(await lab.decision({ id }), { decision });
    await bridge.event(({ type }) => type === `${kind}_approval_resolved`);
    same(await permissions(), []);
  }
  assert.match(
    await bridge.refusal("permissions_respond", {
      kind: "exec",
      id: "none",
      decision: "deny",
    }),
    /refused/,
  );
});

test("an agent's approval from before the connection needs --all-approvals", async () => {
  const { id } = await lab.approval({ kind: "exec", byAgent: true });
  const { approvals, note } = await bridge.call("permissions_list_open");
  same([approvals, /--all-approvals/.test(note)], [[], true]);
  const admin = await open(serve(lab.url, "--all-approvals"));
  same(await permissions(admin), [id]);
  await admin.call("permissions_respond", {
    kind: "exec",
    id,
    decision: "deny",
  });
  await lab.decision({ id });
});

test("what arrives while the link is cut appears once, and only the owner settles a prompt", async () => {
  await ask("abcde");
  const { cursor } = await bridge.event(
    ({ requestId }) => requestId === "abcde",
  );
  relay.isCut = true;
  relay.cut();
  await lab.inbound({ from: GUEST, text: "yes abcde", reply: "one" });
  await lab.inbound({ text: "No ABCDE", reply: "two" });
  const { id } = await lab.approval({ kind: "exec" });
  assert.match(await bridge.refusal("conversations_list"), /cannot be reached/);
  relay.isCut = false;
  same(await permissions(), [id]);
  await bridge.call("permissions_respond", {
    kind: "exec",
    id,
    decision: "deny",
  });
  await lab.inbound({ text: "afterwards", reply: "three" });
  await bridge.event(({ text }) => text === "three");
  const texts = (await bridge.events())
    .filter((event) => event.cursor > cursor && event.type === "message")
    .map(({ text }) => text);
  same(texts, ["yes abcde", "one", "two", "afterwards", "three"]);
  same(bridge.heard("claude/channel/permission"), [
    { request_id: "abcde", behavior: "deny" },
  ]);
});

test("a send whose answer is lost is delivered once", async () => {
  const [, sent] = await delivered(async () => {
    const before = lab.outbound().length;
    const sending = bridge.call("messages_send", {
      ...key(guest),
      text: "just once",
    });
    // The route is looked up first, and its answer has to get through.
    relay.sockets
      .at(-2)
      .once("data", () =>
        relay.sockets.at(-2).once("data", () => (relay.dropsAnswers = true)),
      );
    await until(() => lab.outbound().length > before);
    relay.cut();
    relay.dropsAnswers = false;
    await sending;
  });
  same(
    sent.map(({ params }) => params.text),
    ["just once"],
  );
});

test("resource updates reach the official clients, on stdio and HTTP, in both generations", async () => {
  const flags = serve(lab.url, "--claude-channel-mode", "off");
  const http = await listen(home, flags);
  const [clients, modern] = [
    [await open(flags), await open(http)],
    [
      await open(flags, { stateless: true }),
      await open(http, { stateless: true }),
    ],
  ];
  const { uri } = (await clients[0].client.listResources()).resources.find(
    (resource) => resource.uri.includes(String(OWNER)),
  );
  await Promise.all([
    ...clients.map(({ client }) => client.subscribeResource({ uri })),
    ...modern.map(({ client }) =>
      client.listen({ resourceSubscriptions: [uri] }),
    ),
  ]);
  await lab.inbound({ text: "for subscribers" });
  for (const { heard, client } of [...clients, ...modern]) {
    await until(
      () => heard("resources/updated").some((params) => params.uri === uri),
      "an update",
    );
    assert.match(
      (await client.readResource({ uri })).contents[0].text,
      /for subscribers/,
    );
  }
});

test("a read-only, confined bridge sees one conversation and changes nothing", async () => {
  const confined = await open(
    serve(
      lab.url,
      "--read-only",
      "--channels",
      "tele*",
      "--conversations",
      `*:${GUEST}`,
    ),
  );
  same(
    (await confined.conversations()).map(({ sessionKey }) => sessionKey),
    [guest.sessionKey],
  );
  same((await confined.toolNames()).length, 7);
  assert.match(
    await confined.refusal("messages_read", key(owner)),
    /no conversation/,
  );
  assert.match(
    await confined.refusal("messages_send", { ...key(guest), text: "x" }),
    /read-only/,
  );
  await lab.inbound({ text: "private" });
  await lab.inbound({ from: GUEST, text: "shared" });
  await confined.event(({ role }) => role === "assistant");
  same(
    [
      (await confined.events()).length,
      confined.heard("claude/channel").map(({ content }) => content),
    ],
    [2, ["shared"]],
  );
});

test("doctor finds the Gateway through the config, and names a wrong secret", async (t) => {
  const secrets = {
    providers: {
      vault: { source: "file", path: lab.tokenFile, mode: "singleValue" },
    },
  };
  const gateway = {
    port: Number(new URL(lab.url).port),
    auth: { token: { source: "file", provider: "vault", id: "value" } },
  };
  const own = new Home(t).write(CONFIG, { gateway, secrets });
  assert.match(
    (await own.ours("doctor", "--gateway")).stdout,
    /Gateway: ok[^]*Secret: a token, accepted[^]*operator\.approvals/,
  );
  const wrong = await own.run(BINARY, [
    "doctor",
    "--gateway",
    "--token",
    "wrong-s3cret",
  ]);
  same(
    [
      wrong.code,
      /AUTH_TOKEN_MISMATCH/.test(wrong.stdout),
      /s3cret/.test(wrong.stdout + wrong.stderr),
    ],
    [1, true, false],
  );
});

test("a large removal survives a restart, and so does the queue", async () => {
  const [env, padding] = [
    { OPENCLAW_STATE_DIR: lab.stateDir },
    JSON.stringify({
      command: "x",
      enabled: false,
      args: ["x".repeat(20_000)],
    }),
  ];
  await home.succeed(BINARY, ["set", "large", padding], { env });
  await lab.restart();
  const before = await bridge.events();
  await lab.stop();
  await home.succeed(BINARY, ["unset", "large"], { env });
  await lab.start();
  same((await home.succeed(BINARY, ["list", "--json"], { env })).json, {});
  await lab.inbound({ text: "after the restart" });
  await bridge.event(({ text }) => text === "after the restart");
  same((await bridge.events()).slice(0, before.length), before);
});
