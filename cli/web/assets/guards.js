// The guards of each server, on the screen "Guards".
/** @import { Guards, Sandbox, ServerGuards } from "./screen-types.js" */
import { Failure, api } from "./api.js";
import { button } from "./controls.js";
import { byId, create } from "./dom.js";
import { openGuardForm } from "./guard-form.js";
import { badge, row, showItems } from "./lists.js";
import { notice } from "./notices.js";
import { reviewPin } from "./pin-review.js";
import { poll } from "./poll.js";

/**
 * @param {Sandbox} sandbox
 * @returns {string}
 */
function describeSandbox({ allowRead = [], allowWrite = [], noNetwork }) {
  const parts = [
    `Runs in a sandbox ${noNetwork ? "without" : "with"} network.`,
    ...allowRead.map((path) => `May read ${path}.`),
    ...allowWrite.map((path) => `May write ${path}.`),
  ];
  return parts.join(" ");
}

/**
 * @param {Guards} guards
 * @returns {string[]}
 */
function describeGuards({ ask, askDestructive, askInChat, pin, sandbox }) {
  const sentences = [];
  if (ask) {
    sentences.push(`Asks before ${ask.join(", ")}.`);
  }
  if (askDestructive) {
    sentences.push("Asks before every tool that may be destructive.");
  }
  if (askInChat) {
    sentences.push("Asks in your chat too.");
  }
  if (pin) {
    sentences.push("Blocks a tool that is new or has changed.");
  }
  if (sandbox) {
    sentences.push(describeSandbox(sandbox));
  }
  return sentences;
}

/**
 * @param {Guards | null} guards
 * @returns {HTMLElement[]}
 */
function guardBadges(guards) {
  if (!guards) {
    return [badge("Blocked", "error")];
  }
  const badges = [];
  if (guards.ask || guards.askDestructive) {
    badges.push(badge("Asks", "good"));
  }
  if (guards.pin) {
    badges.push(badge("Pinned", "good"));
  }
  if (guards.sandbox) {
    badges.push(badge("Sandbox", "good"));
  }
  return badges.length > 0 ? badges : [badge("No guards")];
}

/**
 * The form starts from the guards of this moment, and not those of the last poll.
 * @param {string} name
 */
async function editGuards(name) {
  /** @type {ServerGuards[]} */
  const servers = await api("guards");
  const server = servers.find((server) => server.name === name);
  if (!server) {
    throw new Failure(`${name} is no longer saved.`);
  }
  openGuardForm(server);
}

/**
 * @param {ServerGuards} server
 * @returns {HTMLLIElement}
 */
function serverRow({ name, guards, problem }) {
  const review = button("Check for changes", () => reviewPin(name), {
    name: `Check for changes: ${name}`,
  });
  const edit = button("Set guards", () => editGuards(name), {
    name: `Set guards: ${name}`,
  });
  const summary = describeGuards(guards ?? {}).join(" ");
  return row({
    title: name,
    badges: guardBadges(guards),
    buttons: [guards?.pin && review, edit],
    details: [
      create("p", { class: "faint" }, summary),
      problem && notice("error", problem),
    ],
  });
}

/** @param {ServerGuards[]} servers */
function showGuards(servers) {
  showItems(byId("guards", HTMLElement), servers, serverRow);
}

poll("guards", showGuards, { screen: "guards" });
