// The bridge against a real Gateway with OpenClaw's default `session.dmScope`, so
// all direct chats share one session. The tests run in order.
import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Home } from "../lib/home.mjs";
import { GUEST, OWNER, startLab } from "../lib/lab/index.mjs";
import { until } from "../lib/processes.mjs";
import { connectToBridge } from "./bridge-client.mjs";

const SHARED = "agent:main:main";
const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

const lab = await startLab({ session: { dmScope: undefined } });
const home = new Home();
after(async () => {
  await home.close();
  await lab.close();
});

const gatewayFlags = ["--url", lab.url, "--token-file", lab.tokenFile];
const bridge = await connectToBridge(home, [
  "serve",
  ...gatewayFlags,
  "--allow=new-chats,agent",
  `--permission-chat=telegram:${OWNER}`,
]);

// The guest writes last, so the session's route is the guest's chat.
const owners = await lab.inbound({
  text: "a zebra",
  attachment: { name: "dot.png", type: "image/png", base64: PIXEL },
});
const guests = await lab.inbound({ from: GUEST, text: "hello" });

/** Runs the action, and returns the chat of each delivery that it made. */
async function chatsReachedBy(action) {
  const since = lab.outbound().length;
  await action();
  return lab.outbound({ since }).map(({ params }) => Number(params.chat_id));
}

/** Waits for a delivery from that index on whose text matches. */
function waitForDelivery(since, pattern) {
  return until(
    () =>
      lab.outbound({ since }).find(({ params }) => pattern.test(params.text)),
    `a delivery that matches ${pattern}`,
  );
}

test("doctor says that direct chats share a session", async () => {
  assert.deepEqual([owners.sessionKey, guests.sessionKey], [SHARED, SHARED]);
  const doctor = await home.ours("doctor", "--gateway", ...gatewayFlags);
  assert.match(doctor.stdout, /share one session[^]*session\.dmScope/);
});

test("each notice names the chat that its message came from", () => {
  assert.deepEqual(
    bridge.heard("claude/channel").map(({ meta }) => meta.to),
    [`telegram:${OWNER}`, `telegram:${GUEST}`],
  );
});

test("a send that expects the owner, or names no message, reaches nobody", async () => {
  const chats = await chatsReachedBy(async () => {
    const sendError = await bridge.refusal("messages_send", {
      session_key: SHARED,
      text: "for the owner",
      expect_to: `telegram:${OWNER}`,
    });
    assert.match(sendError, /Nothing was sent/);
    const deleteError = await bridge.refusal("messages_delete", {
      session_key: SHARED,
      message_id: "987654321",
    });
    assert.match(deleteError, /no message/);
  });
  assert.deepEqual(chats, []);
});

test("a reaction and a reply to the owner's message reach the owner", async () => {
  const chats = await chatsReachedBy(async () => {
    await bridge.call("messages_react", {
      session_key: SHARED,
      message_id: owners.channelMessageId,
      emoji: "👍",
    });
    await bridge.call("messages_send", {
      session_key: SHARED,
      text: "for the owner",
      reply_to: owners.messageId,
    });
  });
  assert.deepEqual(chats, [OWNER, OWNER]);
});

test("a question is answered by the person who was asked", async () => {
  const since = lab.outbound().length;
  const asking = bridge.call("messages_ask", {
    session_key: SHARED,
    text: "Lunch?",
    expect_to: `telegram:${OWNER}`,
    timeout_ms: 120_000,
  });
  await waitForDelivery(since, /Lunch/);
  await lab.inbound({ from: GUEST, text: "not the answer" });
  await lab.inbound({ from: OWNER, text: "At noon." });
  const { reply } = await asking;
  assert.equal(reply.text, "At noon.");
});

test("a permission prompt goes to the owner's chat and is answered there", async () => {
  await lab.inbound({ from: GUEST, text: "moves the route" });
  const since = lab.outbound().length;
  await bridge.client.notification({
    method: "notifications/claude/channel/permission_request",
    params: {
      request_id: "abcde",
      tool_name: "Bash",
      description: "List the files",
      input_preview: "ls -l",
    },
  });
  const { params } = await waitForDelivery(since, /Bash[^]*ls -l[^]*yes abcde/);
  assert.equal(Number(params.chat_id), OWNER);
  const [conversation] = await bridge.conversations();
  assert.equal(conversation.to, `telegram:${GUEST}`);

  await lab.inbound({ from: OWNER, text: "yes abcde" });
  assert.deepEqual(bridge.heard("claude/channel/permission"), [
    { request_id: "abcde", behavior: "allow" },
  ]);
});

test("an old photo can be found, paged back to and seen", async () => {
  const { results } = await bridge.call("messages_search", { query: "zebra" });
  assert.deepEqual(
    results.map((result) => result.messageId),
    [owners.messageId],
  );
  const { messages, hasMore } = await bridge.call("messages_read", {
    session_key: SHARED,
    before: guests.messageId,
  });
  assert.deepEqual(
    messages.map((message) => message.role),
    ["user", "assistant"],
  );
  assert.equal(hasMore, false);

  const { content } = await bridge.client.callTool({
    name: "attachments_fetch",
    arguments: {
      session_key: SHARED,
      message_id: owners.messageId,
      include_content: true,
    },
  });
  assert.deepEqual(content.slice(1), [
    { type: "image", data: PIXEL, mimeType: "image/png" },
  ]);
});

test("a conversation is unread until it is marked", async () => {
  assert.equal((await bridge.conversations({ unread: true })).length, 1);
  await bridge.call("conversation_mark_read", { session_key: SHARED });
  assert.deepEqual(await bridge.conversations({ unread: true }), []);
});

test("a new recipient gets a message, and nobody gets the agent's answer", async () => {
  const chats = await chatsReachedBy(async () => {
    const { answer } = await bridge.call("agent_ask", { text: "/status" });
    assert.match(answer, /OpenClaw/);
    await bridge.call("conversation_start", {
      channel: "telegram",
      to: "3003",
      text: "hello",
    });
  });
  assert.deepEqual(chats, [3003]);
});
