// The bridge against a real Gateway. The tests share one Gateway and run in order.
import assert from "node:assert/strict";
import { after, test } from "node:test";

import { BINARY, CONFIG, Home } from "../lib/home.mjs";
import { GUEST, OWNER, startLab } from "../lib/lab/index.mjs";
import { listen } from "../lib/mcp.mjs";
import { until } from "../lib/processes.mjs";
import { connectToBridge } from "./bridge-client.mjs";
import { startRelay } from "./relay.mjs";

const GROUP = -1003003;
const TOPIC = 7;

const lab = await startLab();
const home = new Home();
after(async () => {
  await home.close();
  await lab.close();
});

// Three conversations, each known by its first message.
const owner = await lab.inbound({ text: "hello", reply: "hi" });
const guest = await lab.inbound({
  from: GUEST,
  text: "see file",
  attachment: { name: "note.txt", type: "text/plain", base64: btoa("a note") },
});
const topic = await lab.inbound({
  chat: GROUP,
  topic: TOPIC,
  text: "in a topic",
});

function serveArgs(url, ...flags) {
  return ["serve", "--url", url, "--token-file", lab.tokenFile, ...flags];
}

const relay = await startRelay(home, lab.url);
const bridge = await connectToBridge(home, serveArgs(relay.url));

test("conversations are listed with their routes, newest first", async () => {
  assert.partialDeepStrictEqual(await bridge.conversations(), [
    { sessionKey: topic.sessionKey, threadId: TOPIC },
    { to: `telegram:${GUEST}` },
    { to: `telegram:${OWNER}`, lastMessagePreview: "hi" },
  ]);
  const { conversation } = await bridge.call("conversation_get", {
    session_key: owner.sessionKey,
  });
  assert.equal(conversation.accountId, "default");
});

test("a session without a route is no conversation, and does not count against the limit", async () => {
  const unrouted = await lab.rpc("sessions.create", { label: "no route" });
  const newest = await bridge.conversations({ limit: 1, channel: "Telegram" });
  assert.equal(newest.length, 1);
  assert.partialDeepStrictEqual(newest, [{ sessionKey: topic.sessionKey }]);
  const error = await bridge.refusal("conversation_get", {
    session_key: unrouted.key,
  });
  assert.match(error, /no stored route/);
});

test("conversations can be filtered by text and by channel", async () => {
  const found = await bridge.conversations({ search: "Gus" });
  assert.equal(found.length, 1);
  assert.deepEqual(await bridge.conversations({ channel: "slack" }), []);
});

test("a send to an unknown conversation is refused", async () => {
  const error = await bridge.refusal("messages_send", {
    session_key: "agent:main:none",
    text: "lost",
  });
  assert.match(error, /no conversation/);
});

test("only its owner can read the device key", () => {
  assert.equal(home.permissions(".openclaw/openclaw-mcp/device.json"), 0o600);
});

test("messages can be read", async () => {
  const { messages } = await bridge.call("messages_read", {
    session_key: owner.sessionKey,
    limit: 2,
  });
  assert.equal(messages.length, 2);
  assert.partialDeepStrictEqual(messages, [
    { role: "user", content: "hello" },
    { role: "assistant" },
  ]);
});

test("a message's attachments can be fetched", async () => {
  const { attachments } = await bridge.call("attachments_fetch", {
    session_key: guest.sessionKey,
    message_id: guest.messageId,
  });
  assert.partialDeepStrictEqual(attachments, [
    { type: "openclaw_media", media: { fileName: "note.txt" } },
  ]);
  const error = await bridge.refusal("attachments_fetch", {
    session_key: owner.sessionKey,
    message_id: "none",
  });
  assert.match(error, /no message/);
});

test("events_wait gives no event when its timeout passes", async () => {
  const { event } = await bridge.call("events_wait", {
    session_key: topic.sessionKey,
    timeout_ms: 100,
  });
  assert.equal(event, null);
});

test("an inbound message ends events_wait and is pushed to Claude", async () => {
  const [{ event }] = await Promise.all([
    bridge.call("events_wait", {
      session_key: topic.sessionKey,
      timeout_ms: 120_000,
    }),
    lab.inbound({ chat: GROUP, topic: TOPIC, text: "live" }),
  ]);
  assert.partialDeepStrictEqual(event, {
    type: "message",
    role: "user",
    text: "live",
    raw: { senderIsOwner: true },
  });

  // The agent's reply is queued too, but is not pushed.
  await bridge.waitForEvent(({ role }) => role === "assistant");
  const pushed = bridge.heard("claude/channel");
  assert.equal(pushed.length, 1);
  assert.partialDeepStrictEqual(pushed[0], {
    content: "live",
    meta: { thread_id: String(TOPIC), message_id: event.messageId },
  });
});

test("the chat sees a reply, its edit and its deletion", async () => {
  const text = "héllo 🦀";
  const beforeSend = lab.outbound().length;
  const { result } = await bridge.call("messages_send", {
    session_key: topic.sessionKey,
    text,
    reply_to: topic.messageId,
  });
  const [sent] = lab.outbound({ since: beforeSend });
  assert.partialDeepStrictEqual(sent, {
    method: "sendMessage",
    params: { chat_id: String(GROUP), message_thread_id: TOPIC, text },
  });
  const repliedTo =
    sent.params.reply_to_message_id ?? sent.params.reply_parameters.message_id;
  assert.equal(String(repliedTo), topic.channelMessageId);

  // The edit uses the transcript's id for the message, and the deletion uses
  // Telegram's.
  const inTranscript = await bridge.waitForEvent(
    (event) => event.text === text,
  );
  const beforeEdit = lab.outbound().length;
  await bridge.call("messages_edit", {
    session_key: topic.sessionKey,
    message_id: inTranscript.messageId,
    text: "edited",
  });
  await bridge.call("messages_delete", {
    session_key: topic.sessionKey,
    message_id: result.messageId,
  });
  const messageId = Number(result.messageId);
  assert.partialDeepStrictEqual(lab.outbound({ since: beforeEdit }), [
    { method: "editMessageText", messageId, params: { text: "edited" } },
    { method: "deleteMessage", messageId },
  ]);
});

test("the chat sees a file", async () => {
  const since = lab.outbound().length;
  await bridge.call("messages_send", {
    session_key: owner.sessionKey,
    text: "a file",
    attachment: {
      filename: "a.txt",
      content_type: "text/plain",
      base64: btoa("12345"),
    },
  });
  assert.partialDeepStrictEqual(lab.outbound({ since }), [
    { method: "sendDocument" },
  ]);
});

test("the chat sees a reaction, and a refused one is reported", async () => {
  const since = lab.outbound().length;
  const message = {
    session_key: owner.sessionKey,
    message_id: owner.messageId,
  };
  await bridge.call("messages_react", { ...message, emoji: "👍" });
  assert.partialDeepStrictEqual(lab.outbound({ since }), [
    { method: "setMessageReaction", messageId: Number(owner.channelMessageId) },
  ]);
  const error = await bridge.refusal("messages_react", {
    ...message,
    emoji: "no emoji",
  });
  assert.match(error, /refused/);
});

test("a message of another conversation cannot be deleted", async () => {
  const error = await bridge.refusal("messages_delete", {
    session_key: owner.sessionKey,
    message_id: guest.messageId,
  });
  assert.match(error, /no message/);
});

for (const { kind, decision } of [
  { kind: "exec", decision: "allow-once" },
  { kind: "plugin", decision: "deny" },
]) {
  test(`${kind} approvals are announced, listed and resolved`, async () => {
    const { id } = await lab.approval({ kind });
    await bridge.waitForEvent(
      ({ type, raw }) => type === `${kind}_approval_requested` && raw.id === id,
    );
    assert.deepEqual(await bridge.openApprovalIds(), [id]);

    await bridge.call("permissions_respond", { kind, id, decision });
    const resolved = await lab.decision({ id });
    assert.equal(resolved.decision, decision);
    await bridge.waitForEvent(
      ({ type }) => type === `${kind}_approval_resolved`,
    );
    assert.deepEqual(await bridge.openApprovalIds(), []);
  });
}

test("a response to an unknown approval is refused", async () => {
  const error = await bridge.refusal("permissions_respond", {
    kind: "exec",
    id: "none",
    decision: "deny",
  });
  assert.match(error, /refused/);
});

test("an agent's approval from before the connection needs --all-approvals", async () => {
  const kind = "exec";
  const { id } = await lab.approval({ kind, byAgent: true });
  const { approvals, note } = await bridge.call("permissions_list_open");
  assert.deepEqual(approvals, []);
  assert.match(note, /--all-approvals/);

  const args = serveArgs(lab.url, "--all-approvals");
  const admin = await connectToBridge(home, args);
  assert.deepEqual(await admin.openApprovalIds(), [id]);
  await admin.call("permissions_respond", { kind, id, decision: "deny" });
  await lab.decision({ id });
});

test("what arrives while disconnected appears once, and only the owner answers a permission request", async () => {
  await bridge.client.notification({
    method: "notifications/claude/channel/permission_request",
    params: {
      request_id: "abcde",
      tool_name: "Bash",
      description: "List",
      input_preview: "ls",
    },
  });
  const { cursor } = await bridge.waitForEvent(
    ({ requestId }) => requestId === "abcde",
  );

  relay.refusesConnections = true;
  relay.disconnect();
  await lab.inbound({ from: GUEST, text: "yes abcde", reply: "one" });
  await lab.inbound({ from: OWNER, text: "No ABCDE", reply: "two" });
  const kind = "exec";
  const { id } = await lab.approval({ kind });
  assert.match(await bridge.refusal("conversations_list"), /cannot be reached/);

  relay.refusesConnections = false;
  assert.deepEqual(await bridge.openApprovalIds(), [id]);
  await bridge.call("permissions_respond", { kind, id, decision: "deny" });
  await lab.inbound({ text: "afterwards", reply: "three" });
  await bridge.waitForEvent(({ text }) => text === "three");

  // The owner's answer is no message: it goes to Claude as the decision.
  const events = await bridge.events();
  const texts = events
    .filter((event) => event.cursor > cursor && event.type === "message")
    .map((event) => event.text);
  assert.deepEqual(texts, ["yes abcde", "one", "two", "afterwards", "three"]);
  assert.deepEqual(bridge.heard("claude/channel/permission"), [
    { request_id: "abcde", behavior: "deny" },
  ]);
});

test("a send whose response is lost is delivered once", async () => {
  const since = lab.outbound().length;
  // The bridge's first request looks up the route, and the second one sends.
  relay.dropResponsesAfterNextRequest();
  const sending = bridge.call("messages_send", {
    session_key: guest.sessionKey,
    text: "just once",
  });
  await until(() => lab.outbound({ since }).length > 0, "the delivery");
  relay.disconnect();
  relay.dropsResponses = false;
  await sending;

  const texts = lab.outbound({ since }).map(({ params }) => params.text);
  assert.deepEqual(texts, ["just once"]);
});

test("resource updates reach the official clients, on stdio and HTTP, stateless or not", async () => {
  const stdio = serveArgs(lab.url, "--claude-channel-mode", "off");
  const http = await listen(home, stdio);
  const { resources } = await bridge.client.listResources();
  const { uri } = resources.find((resource) =>
    resource.uri.includes(String(OWNER)),
  );

  const subscribers = [];
  for (const target of [stdio, http]) {
    const withSession = await connectToBridge(home, target);
    await withSession.client.subscribeResource({ uri });
    const stateless = await connectToBridge(home, target, { stateless: true });
    await stateless.client.listen({ resourceSubscriptions: [uri] });
    subscribers.push(withSession, stateless);
  }

  await lab.inbound({ text: "for subscribers" });
  for (const { heard, client } of subscribers) {
    await until(
      () => heard("resources/updated").some((params) => params.uri === uri),
      `an update of ${uri}`,
    );
    const { contents } = await client.readResource({ uri });
    assert.match(contents[0].text, /for subscribers/);
  }
});

test("a read-only bridge for one conversation sees no other and changes nothing", async () => {
  const args = serveArgs(
    lab.url,
    "--read-only",
    "--channels=tele*",
    `--conversations=*:${GUEST}`,
  );
  const limited = await connectToBridge(home, args);
  const conversations = await limited.conversations();
  assert.deepEqual(
    conversations.map((conversation) => conversation.sessionKey),
    [guest.sessionKey],
  );
  const toolNames = await limited.toolNames();
  assert.equal(toolNames.length, 8);

  const readError = await limited.refusal("messages_read", {
    session_key: owner.sessionKey,
  });
  assert.match(readError, /no conversation/);
  const sendError = await limited.refusal("messages_send", {
    session_key: guest.sessionKey,
    text: "x",
  });
  assert.match(sendError, /read-only/);

  await lab.inbound({ from: OWNER, text: "private" });
  await lab.inbound({ from: GUEST, text: "shared" });
  await limited.waitForEvent(({ role }) => role === "assistant");
  const events = await limited.events();
  assert.equal(events.length, 2);
  const pushed = limited.heard("claude/channel").map(({ content }) => content);
  assert.deepEqual(pushed, ["shared"]);
});

/** A home whose config names the lab's Gateway, with its token in a file. */
function homeWithGateway(t) {
  const vault = { source: "file", path: lab.tokenFile, mode: "singleValue" };
  return new Home(t).write(CONFIG, {
    gateway: {
      port: Number(new URL(lab.url).port),
      auth: { token: { source: "file", provider: "vault", id: "value" } },
    },
    secrets: { providers: { vault } },
  });
}

test("doctor finds the Gateway through the config", async (t) => {
  const doctor = await homeWithGateway(t).ours("doctor", "--gateway");
  assert.match(
    doctor.stdout,
    /Gateway: ok[^]*Secret: a token, accepted[^]*operator\.approvals/,
  );
});

test("doctor reports a wrong token without printing it", async (t) => {
  const args = ["doctor", "--gateway", "--token", "wrong-s3cret"];
  const doctor = await homeWithGateway(t).run(BINARY, args);
  assert.equal(doctor.code, 1);
  assert.match(doctor.stdout, /AUTH_TOKEN_MISMATCH/);
  assert.doesNotMatch(doctor.stdout + doctor.stderr, /s3cret/);
});

test("a large removal from the config survives a Gateway restart, and so does the event queue", async () => {
  const options = { env: { OPENCLAW_STATE_DIR: lab.stateDir } };
  const large = { command: "x", enabled: false, args: ["x".repeat(20_000)] };
  await home.succeed(BINARY, ["set", "large", JSON.stringify(large)], options);
  await lab.restart();
  const eventsBefore = await bridge.events();
  assert.notEqual(eventsBefore.length, 0);

  await lab.stop();
  await home.succeed(BINARY, ["unset", "large"], options);
  await lab.start();
  const list = await home.succeed(BINARY, ["list", "--json"], options);
  assert.deepEqual(list.json, {});

  await lab.inbound({ text: "after the restart" });
  await bridge.waitForEvent(({ text }) => text === "after the restart");
  const eventsAfter = await bridge.events();
  assert.deepEqual(eventsAfter.slice(0, eventsBefore.length), eventsBefore);
});
