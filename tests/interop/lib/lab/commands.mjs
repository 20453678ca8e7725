// What a test can ask the lab to do.
import { patiently } from "./http.mjs";
import { OWNER } from "./telegram.mjs";

export function labCommands({ gateway, telegram, model }) {
  /** Calls any Gateway method as an admin. */
  function rpc(method, params) {
    return gateway.admin.request(method, params);
  }

  /** Waits for a Gateway event whose payload matches, and returns the payload. */
  async function waitForEvent(name, matches) {
    const frame = await patiently(name, () =>
      gateway.admin.events.find(
        ({ event, payload }) => event === name && matches(payload),
      ),
    );
    return frame.payload;
  }

  function waitForTurnToEnd(sessionKey) {
    return patiently("the agent's turn to end", async () => {
      const { sessions } = await rpc("sessions.list", { activeOnly: true });
      if (sessions.length > 0) {
        return sessions.every((session) => session.key !== sessionKey);
      }
      // A session stops counting as active shortly before its turn has ended.
      const preflight = await rpc("gateway.restart.preflight");
      return preflight.safe;
    });
  }

  /**
   * Writes a message in a chat, and resolves after the agent has answered with
   * `reply`. A negative chat id is a group.
   */
  async function inbound(options) {
    const { from = OWNER, chat = from, reply = "noted", ...content } = options;
    const since = telegram.outbound.length;
    model.script.push({ say: reply });
    const channelMessageId = String(
      telegram.receive({ from, chat, ...content }),
    );
    const { sessionKey, messageId } = await waitForEvent(
      "session.message",
      ({ message }) =>
        message?.__openclaw?.transport?.messageId === channelMessageId,
    );
    await patiently("the agent's reply", () =>
      outbound({ since }).some(({ params }) => Number(params.chat_id) === chat),
    );
    await waitForTurnToEnd(sessionKey);
    return { sessionKey, messageId, channelMessageId };
  }

  /** What the Bot API was asked to deliver: `[{ method, messageId, params }]`. */
  function outbound({ since = 0 } = {}) {
    return telegram.outbound.slice(since);
  }

  /** Presses a button under a delivery, and waits until the bot has seen it. */
  function press({ from = OWNER, messageId, label }) {
    const isAcknowledged = telegram.press({ from, messageId, label });
    return patiently("the bot to acknowledge the press", isAcknowledged);
  }

  /** Opens an approval that every device paired so far may review. */
  async function approvalForDevices(kind, text, timeoutMs) {
    const { paired } = await rpc("device.pair.list");
    const subject =
      kind === "exec"
        ? { command: `echo ${text}` }
        : { title: text, description: "Asked by the lab." };
    const { id } = await rpc("lab.approval", {
      method: `${kind}.approval.request`,
      request: {
        ...subject,
        timeoutMs,
        approvalReviewerDeviceIds: paired.map((device) => device.deviceId),
      },
    });
    return waitForEvent(
      `${kind}.approval.requested`,
      (payload) => payload.id === id,
    );
  }

  /** Makes the agent call a tool that needs approval, in the owner's chat. */
  function approvalByAgent(kind, text) {
    const earlier = new Set(gateway.admin.events.map((frame) => frame.payload));
    if (kind === "exec") {
      model.script.push({ tool: "exec", args: { command: `echo ${text}` } });
    } else {
      model.script.push({ tool: "lab_gate", args: { text } });
    }
    telegram.receive({ from: OWNER, chat: OWNER, text: "please use the tool" });
    return waitForEvent(
      `${kind}.approval.requested`,
      (payload) => !earlier.has(payload),
    );
  }

  /**
   * Makes the agent call a tool in a sender's chat. It resolves after the turn, with
   * the names of the tools that the model was offered, and the result that it read.
   */
  async function agentCalls(tool, args, { from = OWNER } = {}) {
    model.script.push({ tool, args });
    const since = model.turns.length;
    const channelMessageId = String(
      telegram.receive({ from, chat: from, text: "please use the tool" }),
    );
    const { sessionKey } = await waitForEvent(
      "session.message",
      ({ message }) =>
        message?.__openclaw?.transport?.messageId === channelMessageId,
    );
    const { tools, messages } = await patiently(
      "the tool's result",
      () => model.turns[since + 1],
    );
    await waitForTurnToEnd(sessionKey);
    return {
      offered: tools.map((offered) => offered.function.name),
      result: messages.findLast(({ role }) => role === "tool").content,
    };
  }

  /** Opens an `exec` or `plugin` approval, and returns the event's payload. */
  function approval({
    kind = "exec",
    text = "lab",
    byAgent = false,
    timeoutMs = 600_000,
  }) {
    if (byAgent) {
      return approvalByAgent(kind, text);
    }
    return approvalForDevices(kind, text, timeoutMs);
  }

  /** Waits until an approval is resolved, and returns the event's payload. */
  async function decision({ id }) {
    const kind = id.startsWith("plugin:") ? "plugin" : "exec";
    const resolved = await waitForEvent(
      `${kind}.approval.resolved`,
      (payload) => payload.id === id,
    );
    if (resolved.request?.sessionKey) {
      await waitForTurnToEnd(resolved.request.sessionKey);
    }
    return resolved;
  }

  async function restart(signal) {
    await gateway.stop(signal);
    await gateway.start();
  }

  return {
    inbound,
    outbound,
    press,
    agentCalls,
    approval,
    decision,
    rpc,
    start: () => gateway.start(),
    stop: (signal) => gateway.stop(signal),
    restart,
  };
}
