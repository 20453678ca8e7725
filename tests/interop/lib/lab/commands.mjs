// What a test can ask of the lab.
import { patiently } from "./http.mjs";
import { OWNER } from "./telegram.mjs";

export function labCommands({ gateway, telegram, model }) {
  const rpc = (method, params) => gateway.admin.request(method, params);
  const eventWhere = (name, matches) =>
    patiently(
      name,
      () =>
        gateway.admin.events.find(
          ({ event, payload }) => event === name && matches(payload),
        )?.payload,
    );

  /** Someone writes in a chat (a negative one is a group). Resolves after the agent has answered with `reply`. */
  async function inbound({
    from = OWNER,
    chat = from,
    reply = "noted",
    ...content
  }) {
    const sentBefore = telegram.outbound.length;
    model.script.push({ say: reply });
    const channelMessageId = String(
      telegram.receive({ from, chat, ...content }),
    );
    const { sessionKey, messageId } = await eventWhere(
      "session.message",
      ({ message }) =>
        message?.__openclaw?.transport?.messageId === channelMessageId,
    );
    const inChat = ({ params }) => Number(params.chat_id) === chat;
    await patiently("the agent's reply", () =>
      telegram.outbound.slice(sentBefore).some(inChat),
    );
    await idle(sessionKey);
    return { sessionKey, messageId, channelMessageId };
  }

  /** A session stops counting as active a little before the Gateway has finished its turn. */
  const idle = (key) =>
    patiently("the agent's turn to end", async () => {
      const { sessions } = await rpc("sessions.list", { activeOnly: true });
      if (sessions.length)
        return sessions.every((session) => session.key !== key);
      return (await rpc("gateway.restart.preflight")).safe;
    });

  /** Opens an approval that every device paired so far may review. */
  async function openForDevices(kind, text, timeoutMs) {
    const { paired } = await rpc("device.pair.list");
    const subject =
      kind === "exec"
        ? { command: `echo ${text}` }
        : { title: text, description: "Asked by the lab." };
    const request = {
      ...subject,
      timeoutMs,
      approvalReviewerDeviceIds: paired.map((device) => device.deviceId),
    };
    const { id } = await rpc("lab.approval", {
      method: `${kind}.approval.request`,
      request,
    });
    return eventWhere(
      `${kind}.approval.requested`,
      (approval) => approval.id === id,
    );
  }

  /** Has the agent, in a turn with the owner, call a tool that needs approval. */
  function openByAgent(kind, text) {
    const known = new Set(gateway.admin.events.map(({ payload }) => payload));
    const call =
      kind === "exec"
        ? { tool: "exec", args: { command: `echo ${text}` } }
        : { tool: "lab_gate", args: { text } };
    model.script.push(call);
    telegram.receive({ from: OWNER, chat: OWNER, text: "please use the tool" });
    return eventWhere(
      `${kind}.approval.requested`,
      (approval) => !known.has(approval),
    );
  }

  /** The `*.approval.resolved` payload, once there is one. */
  async function decision({ id }) {
    const kind = id.startsWith("plugin:") ? "plugin" : "exec";
    const resolved = await eventWhere(
      `${kind}.approval.resolved`,
      (approval) => approval.id === id,
    );
    if (resolved.request?.sessionKey) await idle(resolved.request.sessionKey);
    return resolved;
  }

  return {
    inbound,
    /** What the Bot API was asked to deliver: `[{method, messageId, params}]`. */
    outbound: ({ since = 0 } = {}) => telegram.outbound.slice(since),
    approval: ({
      kind = "exec",
      text = "lab",
      byAgent = false,
      timeoutMs = 600_000,
    }) =>
      byAgent ? openByAgent(kind, text) : openForDevices(kind, text, timeoutMs),
    decision,
    /** Calls any Gateway method as admin. */
    rpc,
    stop: (signal) => gateway.stop(signal),
    start: () => gateway.start(),
    restart: (signal) => gateway.stop(signal).then(() => gateway.start()),
  };
}
