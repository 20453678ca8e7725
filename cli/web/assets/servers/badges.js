// What a server's row says about it in a few words.
/** @import { Server } from "../types.js" */
import { badge } from "../lists.js";

const LOGIN_BADGES = {
  authorized: { level: "good", text: "Logged in" },
  "requires-authorization": { level: "warning", text: "Needs a new login" },
  "pending-authorization": { level: "warning", text: "Login not finished" },
  unauthenticated: { level: "warning", text: "Not logged in" },
};

/**
 * @param {Server} server
 * @returns {HTMLElement}
 */
function transportBadge({ transport }) {
  return transport ? badge(transport) : badge("unusable", "error");
}

/**
 * @param {Server} server
 * @returns {HTMLElement | undefined}
 */
function loginBadge({ auth, authStatus, connectedPrincipals }) {
  if (!auth) {
    return undefined;
  }
  if (authStatus) {
    const { text, level } = LOGIN_BADGES[authStatus.state];
    return badge(text, level);
  }
  if (connectedPrincipals === undefined) {
    return badge("OAuth");
  }
  return badge(`OAuth · ${connectedPrincipals} connected`);
}

/**
 * The server's tool filter and timeouts, in one line.
 * @param {Server} server
 * @returns {string}
 */
export function settingsSummary({
  toolFilter,
  connectionTimeoutMs,
  requestTimeoutMs,
}) {
  const parts = [];
  if (toolFilter?.include) {
    parts.push(`Only ${toolFilter.include.join(", ")}`);
  }
  if (toolFilter?.exclude) {
    parts.push(`Without ${toolFilter.exclude.join(", ")}`);
  }
  if (connectionTimeoutMs && requestTimeoutMs) {
    const toConnect = `${connectionTimeoutMs / 1000} s to connect`;
    parts.push(`${toConnect}, ${requestTimeoutMs / 1000} s a request`);
  }
  return parts.join(" · ");
}

/**
 * @param {Server} server
 * @returns {(HTMLElement | undefined)[]}
 */
export function serverBadges(server) {
  const groups = server.groups.map((group) =>
    badge(`Group: ${group}`, "group"),
  );
  return [transportBadge(server), loginBadge(server), ...groups];
}

/**
 * @param {number | undefined} tokens Undefined if its tools are not known.
 * @returns {string}
 */
export function tokenCostText(tokens) {
  if (tokens === undefined) {
    return "Probe it to see its token cost";
  }
  return `Its tools cost a model about ${tokens.toLocaleString("en")} tokens`;
}
