// An official MCP client on `serve`, with shortcuts for the bridge's tools.
import { connect } from "../lib/mcp.mjs";
import { until } from "../lib/processes.mjs";

/** Like `connect`, but resolves only once the bridge has reached the Gateway. */
export async function connectToBridge(home, target, options) {
  const connection = await connect(home, target, options);

  async function conversations(input) {
    const result = await connection.call("conversations_list", input);
    return result.conversations;
  }

  /** Every event in the bridge's queue. */
  async function events() {
    const result = await connection.call("events_poll", { limit: 200 });
    return result.events;
  }

  /** Waits until the queue holds a matching event, and returns the event. */
  function waitForEvent(matches) {
    async function findEvent() {
      const queued = await events();
      return queued.find(matches);
    }
    return until(findEvent, `an event that matches ${matches}`);
  }

  async function openApprovalIds() {
    const result = await connection.call("permissions_list_open");
    return result.approvals.map((approval) => approval.id);
  }

  await conversations();
  return {
    ...connection,
    conversations,
    events,
    waitForEvent,
    openApprovalIds,
  };
}
