// One server of the list, and the actions that it offers.
/** @import { Server, Snippet } from "./types.js" */
/** @import { ToolList } from "./tools.js" */
import { announceChange, api } from "./api.js";
import { button, buttonRow, runAction } from "./controls.js";
import { create, setChildren } from "./dom.js";
import { failureNotice, findingItem, notice, toast } from "./notices.js";
import {
  serverBadges,
  settingsSummary,
  tokenCostText,
} from "./servers/badges.js";
import { confirmRemoval, openRepairs } from "./servers/dialogs.js";
import { beginLogin, openLoginOptions } from "./servers/login.js";
import { probeTools } from "./tools.js";

const CHANGED_MEANWHILE = "It was changed during the probe. Probe it again.";

/**
 * @param {Snippet} snippet
 * @returns {HTMLLIElement}
 */
function snippetItem({ label, command }) {
  async function copy() {
    await navigator.clipboard.writeText(command);
    toast(notice("good", "Copied."));
  }
  const copyButton = button("Copy", copy, {
    class: "quiet",
    name: `Copy the command: ${label}`,
  });
  return create("li", {}, create("code", {}, command), copyButton);
}

export class ServerRow {
  element = create("li", { class: "panel" });
  #name;
  /** What the row shows, as JSON. */
  #shown = "";
  /** @type {Server | undefined} */
  #server;
  #isLoggedIn = false;
  #probesAfterLogin = false;
  /** @type {ToolList | undefined} */
  #toolList;
  /** The revision of the server that the last probe was made of. */
  #probedRevision = "";
  /** Cancels the probe that is under way. */
  #probeRequest = new AbortController();

  #badges = create("span", { class: "badges" });
  #details = create("div");
  #tokenCost = create("p", { class: "faint" });
  #findings = create("ul", { class: "findings" });
  #snippets = create("ul", { class: "snippets", hidden: true });
  /** Shows the warnings or the error of the last change. */
  #messages = create("div", { "aria-live": "polite" });
  #loginArea = create("div", { class: "extra", "aria-live": "polite" });
  /** Shows the tools or the error of the last probe. */
  #probeArea = create("div", { class: "extra", "aria-live": "polite" });
  #enableSwitch = create("input", {
    type: "checkbox",
    role: "switch",
    class: "switch",
  });
  #buttons;

  /**
   * @param {string} name
   * @param {() => Promise<void>} edit Opens the server's form.
   */
  constructor(name, edit) {
    this.#name = name;
    this.#enableSwitch.ariaLabel = `Enable ${name}`;
    this.#enableSwitch.addEventListener("change", () => {
      runAction(this.#enableSwitch, () => this.#saveEnabled(), this.#messages);
    });
    this.#buttons = this.#createButtons(edit);
    this.#buttons.commands.ariaExpanded = "false";
    const heading = create(
      "div",
      { class: "heading" },
      create("h3", {}, name),
      this.#badges,
      this.#enableSwitch,
    );
    setChildren(
      this.element,
      heading,
      this.#details,
      this.#tokenCost,
      this.#findings,
      buttonRow(...Object.values(this.#buttons)),
      this.#snippets,
      this.#messages,
      this.#loginArea,
      this.#probeArea,
    );
  }

  /** @param {() => Promise<void>} edit */
  #createButtons(edit) {
    const name = this.#name;
    return {
      probe: button("Probe", () => this.#probe(), {
        name: `Probe ${name}`,
      }),
      edit: button("Edit", edit, {
        name: `Edit ${name}`,
        errorArea: this.#messages,
      }),
      login: button("Log in", () => this.#logInOrOut(), {
        errorArea: this.#loginArea,
      }),
      loginOptions: button(
        "Login options",
        () => openLoginOptions(name, this.#loginArea),
        {
          class: "quiet",
          name: `Login options for ${name}`,
        },
      ),
      repair: button("Repair", () => openRepairs(name), {
        class: "quiet",
        name: `Repair ${name}`,
      }),
      commands: button("Commands", () => this.#toggleCommands(), {
        class: "quiet",
        name: `Commands for ${name}`,
      }),
      remove: button("Remove", () => confirmRemoval(name), {
        class: "quiet danger",
        name: `Remove ${name}`,
      }),
    };
  }

  /**
   * @param {Server} server
   * @param {string} [loginFailure]
   */
  update(server, loginFailure) {
    const json = JSON.stringify([server, loginFailure]);
    if (json === this.#shown) {
      return;
    }
    this.#shown = json;
    this.#enableSwitch.checked = server.enabled;
    this.#buttons.probe.disabled = !server.enabled;
    this.element.classList.toggle("off", !server.enabled);
    this.#tokenCost.hidden = !server.enabled;
    setChildren(this.#badges, ...serverBadges(server));
    setChildren(this.#snippets, ...server.snippets.map(snippetItem));
    this.#updateDetails(server, loginFailure);
    this.#updateProbe(server);
    this.#updateLogin(server);
    this.#server = server;
  }

  /** @param {number | undefined} tokens */
  showTokenCost(tokens) {
    setChildren(this.#tokenCost, tokenCostText(tokens));
  }

  /** @param {string[]} warnings */
  showWarnings(warnings) {
    const notices = warnings.map((warning) => notice("warning", warning));
    setChildren(this.#messages, ...notices);
  }

  /** For a new server, which could not be probed without a login. */
  probeAfterLogin() {
    this.#probesAfterLogin = true;
    this.#probeIfAwaited();
  }

  logIn() {
    const begin = () => beginLogin(this.#name, this.#loginArea);
    runAction(this.#buttons.login, begin, this.#loginArea);
  }

  /**
   * Drops what a probe found out about an earlier definition.
   * @param {Server} server
   */
  #updateProbe({ revision, toolFilter }) {
    const isChanged = revision !== this.#server?.revision;
    if (isChanged && revision !== this.#probedRevision) {
      this.#forgetProbe();
    }
    if (
      JSON.stringify(toolFilter) !== JSON.stringify(this.#server?.toolFilter)
    ) {
      this.#toolList?.refreshCheckboxes();
    }
  }

  #forgetProbe() {
    this.#probeRequest.abort();
    this.#toolList = undefined;
    setChildren(this.#probeArea);
  }

  /** @param {Server} server */
  #updateLogin({ authStatus }) {
    const isLoggedIn = authStatus?.state === "authorized";
    const label = isLoggedIn ? "Log out" : "Log in";
    const { login, loginOptions } = this.#buttons;
    setChildren(login, label);
    login.ariaLabel = `${label}: ${this.#name}`;
    login.hidden = !authStatus;
    loginOptions.hidden = !authStatus || isLoggedIn;
    if (isLoggedIn === this.#isLoggedIn) {
      return;
    }
    this.#isLoggedIn = isLoggedIn;
    if (isLoggedIn) {
      setChildren(this.#loginArea);
    }
    // Tools that needed the login, or the error that asked for one, are out of date.
    if (isLoggedIn || this.#toolList) {
      this.#forgetProbe();
    }
    this.#probeIfAwaited();
  }

  #probeIfAwaited() {
    if (this.#isLoggedIn && this.#probesAfterLogin) {
      this.#probesAfterLogin = false;
      runAction(
        this.#buttons.probe,
        () => this.#probeNewServer(),
        this.#probeArea,
      );
    }
  }

  /**
   * @param {Server} server
   * @param {string} [loginFailure]
   */
  #updateDetails(server, loginFailure) {
    setChildren(
      this.#details,
      server.launch && create("p", { class: "launch mono" }, server.launch),
      create("p", { class: "faint" }, settingsSummary(server)),
    );
    const findings = server.findings.map(findingItem);
    if (loginFailure) {
      findings.push(findingItem({ level: "error", message: loginFailure }));
    }
    setChildren(this.#findings, ...findings);
    const problems = server.findings.filter(({ level }) => level !== "info");
    this.#buttons.repair.hidden = problems.length === 0;
  }

  async #saveEnabled() {
    const enabled = this.#enableSwitch.checked;
    try {
      this.showWarnings(
        await api("servers/enable", { name: this.#name, enabled }),
      );
    } catch (error) {
      this.#enableSwitch.checked = !enabled;
      throw error;
    }
    announceChange();
  }

  async #probe() {
    this.#forgetProbe();
    const request = new AbortController();
    const { signal } = request;
    try {
      // The row may not have heard of the latest change yet.
      this.#probedRevision = await api("servers/revision", {
        name: this.#name,
      });
      this.#probeRequest = request;
      this.#toolList = await probeTools(this.#name, signal);
      setChildren(this.#probeArea, this.#toolList.element);
    } catch (error) {
      const failure = signal.aborted
        ? notice("info", CHANGED_MEANWHILE)
        : failureNotice(error);
      setChildren(this.#probeArea, failure);
    }
    dispatchEvent(new Event("server-probed"));
  }

  async #probeNewServer() {
    await api("add/find-transport", { name: this.#name });
    await this.#probe();
  }

  #toggleCommands() {
    const expand = Boolean(this.#snippets.hidden);
    this.#snippets.hidden = !expand;
    this.#buttons.commands.ariaExpanded = String(expand);
  }

  async #logInOrOut() {
    if (!this.#isLoggedIn) {
      await beginLogin(this.#name, this.#loginArea);
      return;
    }
    await api("servers/logout", { name: this.#name });
    announceChange();
  }
}
