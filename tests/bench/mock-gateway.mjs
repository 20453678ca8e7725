// A mock Gateway that answers the handshake and sends messages on demand.
import { once } from "node:events";

import { peer } from "../interop/lib/mcp.mjs";

const MEBIBYTE = 1024 * 1024;
const SESSION_KEY = "agent:main:telegram:direct:1001";
const ROUTE = { lastChannel: "telegram", lastTo: "telegram:1001" };

// A real `session.message` is about 5 KB, most of it two copies of the session.
const SESSION_FIELDS = {};
for (let index = 0; index < 64; index += 1) {
  const text = `value-${index}`.padEnd(30, "x");
  SESSION_FIELDS[`sessionField${index}`] = index % 2 === 0 ? text : index;
}

const METHODS = {
  connect: ({ scopes }) => ({
    type: "hello-ok",
    protocol: 4,
    server: { version: "2026.9.6", connId: "bench" },
    features: {
      methods: ["sessions.list", "sessions.subscribe"],
      events: ["session.message"],
    },
    snapshot: {},
    auth: { role: "operator", scopes },
    policy: {
      maxPayload: 25 * MEBIBYTE,
      maxBufferedBytes: 50 * MEBIBYTE,
      tickIntervalMs: 60_000,
    },
  }),
  "sessions.list": () => ({
    sessions: [{ key: SESSION_KEY, updatedAt: 1, ...ROUTE }],
  }),
  "sessions.subscribe": () => ({ subscribed: true }),
};

function responseTo({ id, method, params }) {
  if (!METHODS[method]) {
    const error = { code: "INVALID_REQUEST", message: "unknown method" };
    return { type: "res", id, ok: false, error };
  }
  return { type: "res", id, ok: true, payload: METHODS[method](params) };
}

function messageEvent(seq) {
  return {
    type: "event",
    event: "session.message",
    seq,
    payload: {
      sessionKey: SESSION_KEY,
      messageId: `m${seq}`,
      messageSeq: seq,
      message: { role: "user", content: `${seq} ${"word ".repeat(40)}` },
      ...ROUTE,
      ...SESSION_FIELDS,
      session: SESSION_FIELDS,
    },
  };
}

/** Starts the mock. Its `sendMessage` writes to the newest connection. */
export async function startMockGateway(home) {
  const { WebSocketServer } = peer("ws");
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  home.onClose(() => server.close());

  let newestSocket;
  let seq = 0;

  server.on("connection", (socket) => {
    newestSocket = socket;
    socket.on("message", (data) => {
      socket.send(JSON.stringify(responseTo(JSON.parse(data))));
    });
    const challenge = {
      type: "event",
      event: "connect.challenge",
      payload: { nonce: "bench", ts: Date.now() },
    };
    socket.send(JSON.stringify(challenge));
  });

  function sendMessage() {
    seq += 1;
    newestSocket.send(JSON.stringify(messageEvent(seq)));
  }

  return { url: `ws://127.0.0.1:${server.address().port}`, sendMessage };
}
