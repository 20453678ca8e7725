// The small dialogs about one server: its removal and its repairs.
import { announceChange, api } from "../api.js";
import { button, buttonRow, openDialog } from "../controls.js";
import { create, setChildren } from "../dom.js";
import { notice, toast } from "../notices.js";

const ABOUT_KEYS = "Rewrite the keys that OpenClaw rejects or misreads.";
const ABOUT_SECRETS =
  "Move the secrets that are written out to the .env file beside the config, " +
  "and leave references to them.";

/** @param {string} name */
export function confirmRemoval(name) {
  const status = create("div", { role: "status" });

  async function remove() {
    /** @type {string[]} */
    const warnings = await api("servers/remove", { name });
    dialog.close();
    if (warnings.length > 0) {
      toast(notice("warning", warnings.join(" ")));
    }
    announceChange();
  }

  const dialog = openDialog(
    `Remove ${name}?`,
    create("p", {}, "Its definition and its stored login are deleted."),
    status,
    buttonRow(
      button("Remove", remove, { class: "primary", errorArea: status }),
    ),
  );
}

/** @param {string} name */
export function openRepairs(name) {
  const status = create("div", { role: "status" });

  /** @param {"keys" | "secrets"} kind */
  async function repair(kind) {
    /** @type {string[]} */
    const fixed = await api("servers/repair", { name, kind });
    const notices = fixed.map((sentence) => notice("good", sentence));
    const nothing =
      fixed.length === 0 && notice("info", "Nothing was changed.");
    setChildren(status, nothing, ...notices);
    announceChange();
  }

  const options = { errorArea: status };
  const repairs = create(
    "ul",
    { class: "matches" },
    create(
      "li",
      {},
      ABOUT_KEYS,
      button("Correct keys", () => repair("keys"), options),
    ),
    create(
      "li",
      {},
      ABOUT_SECRETS,
      button("Move secrets", () => repair("secrets"), options),
    ),
  );
  openDialog(`Repair ${name}`, repairs, status);
}
