// One server of the list, and the actions that it offers.
/** @import { PendingLogin, Server, Snippet } from "./types.js" */
/** @import { ToolList } from "./tools.js" */
import { announceChange, api } from "./api.js";
import { button, buttonRow, openDialog, runAction } from "./controls.js";
import { create, externalLink, setChildren } from "./dom.js";
import { findingItem, notice, toast } from "./notices.js";
import { probeTools } from "./tools.js";

const LOGIN_BADGES = {
  authorized: { level: "good", text: "Logged in" },
  "requires-authorization": { level: "warning", text: "Needs a new login" },
  "pending-authorization": { level: "warning", text: "Login not finished" },
  unauthenticated: { level: "warning", text: "Not logged in" },
};

/**
 * @param {string} text
 * @param {string} [level]
 * @returns {HTMLElement}
 */
function badge(text, level = "") {
  return create("span", { class: `badge ${level}` }, text);
}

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
function settingsSummary({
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
  #isLoggedIn = false;
  /** @type {ToolList | undefined} */
  #toolList;

  #badges = create("span", { class: "badges" });
  #details = create("div");
  #snippets = create("ul", { class: "snippets", hidden: true });
  /** Shows the outcome of the last action: tools, a login form or an error. */
  #output = create("div", { class: "extra", "aria-live": "polite" });
  #enableSwitch = create("input", {
    type: "checkbox",
    role: "switch",
    class: "switch",
  });
  #probeButton;
  #loginButton;
  #commandsButton;

  /** @param {string} name */
  constructor(name) {
    const errorArea = this.#output;
    this.#name = name;
    this.#enableSwitch.ariaLabel = `Enable ${name}`;
    this.#enableSwitch.addEventListener("change", () => {
      runAction(this.#enableSwitch, () => this.#saveEnabled(), errorArea);
    });
    this.#probeButton = button("Probe", () => this.#probe(), {
      name: `Probe ${name}`,
      errorArea,
    });
    this.#loginButton = button("Log in", () => this.#logInOrOut(), {
      errorArea,
    });
    this.#commandsButton = button("Commands", () => this.#toggleCommands(), {
      class: "quiet",
      name: `Commands for ${name}`,
    });
    this.#commandsButton.ariaExpanded = "false";
    const removeButton = button("Remove", () => this.#confirmRemoval(), {
      class: "quiet danger",
      name: `Remove ${name}`,
    });

    const heading = create(
      "div",
      { class: "heading" },
      create("h3", {}, name),
      this.#badges,
      this.#enableSwitch,
    );
    const buttons = buttonRow(
      this.#probeButton,
      this.#loginButton,
      this.#commandsButton,
      removeButton,
    );
    setChildren(
      this.element,
      heading,
      this.#details,
      buttons,
      this.#snippets,
      this.#output,
    );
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
    this.#updateLogin(server);
    if (this.#toolList?.element.isConnected) {
      this.#toolList.refreshCheckboxes();
    }
    this.#enableSwitch.checked = server.enabled;
    this.#probeButton.disabled = !server.enabled;
    this.element.classList.toggle("off", !server.enabled);
    setChildren(this.#badges, transportBadge(server), loginBadge(server));
    setChildren(this.#snippets, ...server.snippets.map(snippetItem));
    this.#updateDetails(server, loginFailure);
  }

  /** @param {Server} server */
  #updateLogin({ authStatus }) {
    const isLoggedIn = authStatus?.state === "authorized";
    if (isLoggedIn !== this.#isLoggedIn) {
      // A login form, or tools that needed the login, are out of date.
      setChildren(this.#output);
    }
    this.#isLoggedIn = isLoggedIn;
    const label = isLoggedIn ? "Log out" : "Log in";
    setChildren(this.#loginButton, label);
    this.#loginButton.ariaLabel = `${label}: ${this.#name}`;
    this.#loginButton.hidden = !authStatus;
  }

  /**
   * @param {Server} server
   * @param {string} [loginFailure]
   */
  #updateDetails(server, loginFailure) {
    const findings = server.findings.map(findingItem);
    if (loginFailure) {
      findings.push(findingItem({ level: "error", message: loginFailure }));
    }
    setChildren(
      this.#details,
      server.launch && create("p", { class: "launch mono" }, server.launch),
      create("p", { class: "faint" }, settingsSummary(server)),
      create("ul", { class: "findings" }, ...findings),
    );
  }

  /**
   * Asks for a change to this server, and has the page show it.
   * @param {string} action
   * @param {object} [fields]
   */
  async #change(action, fields) {
    await api(`servers/${action}`, { name: this.#name, ...fields });
    announceChange();
  }

  async #saveEnabled() {
    const enabled = this.#enableSwitch.checked;
    setChildren(this.#output);
    try {
      await this.#change("enable", { enabled });
    } catch (error) {
      this.#enableSwitch.checked = !enabled;
      throw error;
    }
  }

  async #probe() {
    this.#toolList = await probeTools(this.#name);
    setChildren(this.#output, this.#toolList.element);
  }

  #toggleCommands() {
    const expand = Boolean(this.#snippets.hidden);
    this.#snippets.hidden = !expand;
    this.#commandsButton.ariaExpanded = String(expand);
  }

  async #logInOrOut() {
    if (this.#isLoggedIn) {
      await this.#change("logout");
      return;
    }
    /** @type {PendingLogin | null} */
    const login = await api("servers/login", { name: this.#name });
    announceChange();
    if (login) {
      this.#showLoginForm(login);
    }
  }

  /** @param {PendingLogin} login */
  #showLoginForm({ authorizationUrl, takesCallback }) {
    const link = externalLink(authorizationUrl, "Open the login page");
    const address = create("input", { class: "mono", autocomplete: "off" });
    const when = takesCallback
      ? "If the browser cannot come back here"
      : "Afterwards";
    const finish = () => this.#change("login-code", { code: address.value });
    setChildren(
      this.#output,
      create("p", {}, link),
      create(
        "label",
        {},
        `${when}, paste the address that it ends on`,
        address,
      ),
      buttonRow(button("Finish", finish)),
    );
    link.focus();
  }

  #confirmRemoval() {
    const status = create("div", { role: "status" });
    const remove = async () => {
      await this.#change("remove");
      dialog.close();
    };
    const dialog = openDialog(
      `Remove ${this.#name}?`,
      create("p", {}, "Its definition and its stored login are deleted."),
      status,
      buttonRow(
        button("Remove", remove, { class: "primary", errorArea: status }),
      ),
    );
  }
}
