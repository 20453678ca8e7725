// The groups of servers, on the screen "Clients".
/** @import { ServerGroups } from "./screen-types.js" */
import { announceChange, api } from "./api.js";
import { button, runAction } from "./controls.js";
import { byId, create, setChildren } from "./dom.js";
import { row, showItems, showOptions } from "./lists.js";
import { findingItem } from "./notices.js";
import { poll } from "./poll.js";
import { outcomeNotices } from "./wording.js";

const serverSelect = byId("group-server", HTMLSelectElement);
const nameField = byId("group-name", HTMLInputElement);
const outcomeArea = byId("group-outcome", HTMLElement);

/**
 * The names of the servers in each group.
 * @type {Map<string, string[]>}
 */
const members = new Map();

/** @returns {string[]} */
export function groupNames() {
  return [...members.keys()].sort();
}

async function join() {
  const server = serverSelect.value;
  const group = nameField.value;
  /** @type {string[]} */
  const warnings = await api("groups/join", { server, group });
  const done = `${server} is now in ${group}.`;
  setChildren(outcomeArea, ...outcomeNotices(done, warnings));
  announceChange();
}

/**
 * @param {string} server
 * @param {string} group
 */
async function leave(server, group) {
  /** @type {string[]} */
  const warnings = await api("groups/leave", { server, group });
  const done = `${server} is no longer in ${group}.`;
  setChildren(outcomeArea, ...outcomeNotices(done, warnings));
  announceChange();
}

/**
 * @param {{ group: string, servers: string[] }} item
 * @returns {HTMLLIElement}
 */
function groupRow({ group, servers }) {
  const chips = servers.map((server) => {
    const remove = button("×", () => leave(server, group), {
      class: "quiet",
      name: `Take ${server} out of ${group}`,
      errorArea: outcomeArea,
    });
    return create("li", { class: "member" }, server, remove);
  });
  const details = [create("ul", { class: "chips" }, ...chips)];
  return row({ title: group, details });
}

/** @param {ServerGroups[]} servers */
function showGroups(servers) {
  members.clear();
  for (const { name, groups } of servers) {
    for (const group of groups) {
      members.set(group, [...(members.get(group) ?? []), name]);
    }
  }
  const groups = groupNames().map((group) => ({
    group,
    servers: members.get(group) ?? [],
  }));
  showItems(byId("groups", HTMLElement), groups, groupRow);
  showItems(byId("group-names", HTMLElement), groupNames(), (value) =>
    create("option", { value }),
  );

  const unreadable = servers.filter((server) => server.problem);
  showItems(byId("group-problems", HTMLElement), unreadable, (server) =>
    findingItem({
      level: "error",
      message: `${server.name}: ${server.problem}`,
    }),
  );
  const names = servers.map((server) => server.name);
  showOptions(serverSelect, names);
}

byId("group-form", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  runAction(byId("group-join", HTMLElement), join, outcomeArea);
});
poll("groups", showGroups, { screen: "clients" });
