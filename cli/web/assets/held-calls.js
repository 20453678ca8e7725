// The calls that wait for a decision. A banner tells of them on every screen.
/** @import { HeldCall } from "./screen-types.js" */
import { announceChange, api } from "./api.js";
import { button } from "./controls.js";
import { byId, create, setChildren } from "./dom.js";
import { row, showItems } from "./lists.js";
import { currentScreen } from "./navigation.js";
import { notice } from "./notices.js";
import { poll } from "./poll.js";
import { counted, timeElement } from "./wording.js";

const outcomeArea = byId("held-outcome", HTMLElement);
const list = byId("held-calls", HTMLElement);

/**
 * @param {string} id
 * @param {"allow" | "deny"} answer
 */
async function decide(id, answer) {
  await api("approvals", { id, answer });
  const verb = answer === "allow" ? "Allowed" : "Denied";
  setChildren(outcomeArea, notice("info", `${verb} the call ${id}.`));
  announceChange();
}

/**
 * @param {HeldCall} call
 * @returns {HTMLLIElement}
 */
function callRow({ id, text, expiresAt }) {
  const allow = button("Allow", () => decide(id, "allow"), {
    class: "primary",
    name: `Allow the call ${id}`,
    errorArea: outcomeArea,
  });
  const deny = button("Deny", () => decide(id, "deny"), {
    name: `Deny the call ${id}`,
    errorArea: outcomeArea,
  });
  const expiry = [
    "Without an answer, it is refused at ",
    timeElement(expiresAt),
  ];
  return row({
    title: `Call ${id}`,
    buttons: [allow, deny],
    details: [
      create("pre", { class: "held-call" }, text),
      create("p", { class: "faint" }, ...expiry, "."),
    ],
  });
}

/**
 * @param {number} count
 * @returns {HTMLElement}
 */
function banner(count) {
  const verb = count === 1 ? "waits" : "wait";
  return create(
    "p",
    { class: "notice warning" },
    `${counted(count, "call")} ${verb} for your decision. `,
    create("a", { href: "#/guards" }, "Allow or deny"),
  );
}

/** @param {HeldCall[]} calls */
function showHeldCalls(calls) {
  showItems(list, calls, callRow);
  const needsBanner = calls.length > 0 && currentScreen() !== "guards";
  const counts = needsBanner ? [calls.length] : [];
  showItems(byId("held-banner", HTMLElement), counts, banner);
}

/**
 * After the first click of a double click, the next call moves under the pointer.
 * @param {MouseEvent} event
 */
function ignoreSecondClick(event) {
  if (event.detail > 1) {
    event.stopPropagation();
  }
}

list.addEventListener("click", ignoreSecondClick, { capture: true });
poll("approvals", showHeldCalls);
