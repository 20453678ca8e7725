// One server of the list, and what can be done to it.
/** @import { Server } from './types.js' */
import { api } from "./api.js";
import {
  announceChange,
  busy,
  button,
  dialog,
  fill,
  findingItem,
  h,
  notice,
  toast,
} from "./dom.js";
import { toolList } from "./tools.js";

const LOGIN_STATES = {
  authorized: ["good", "Logged in"],
  "requires-authorization": ["warning", "Needs a new login"],
  "pending-authorization": ["warning", "Login not finished"],
  unauthenticated: ["warning", "Not logged in"],
};

/** @param {Server} server */
function badges({ transport, auth, authStatus, connectedPrincipals }) {
  const [level, login] = authStatus
    ? LOGIN_STATES[authStatus.state]
    : [
        "",
        connectedPrincipals === undefined
          ? "OAuth"
          : `OAuth · ${connectedPrincipals} connected`,
      ];
  return [
    h(
      "span",
      { class: `badge ${transport ? "" : "error"}` },
      transport ?? "unusable",
    ),
    auth && h("span", { class: `badge ${level}` }, login),
  ];
}

/** @param {Server} server */
function facts({ toolFilter, connectionTimeoutMs, requestTimeoutMs }) {
  return [
    toolFilter?.include && `Only ${toolFilter.include.join(", ")}`,
    toolFilter?.exclude && `Without ${toolFilter.exclude.join(", ")}`,
    connectionTimeoutMs &&
      requestTimeoutMs &&
      `${connectionTimeoutMs / 1000} s to connect, ${requestTimeoutMs / 1000} s a request`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** @param {Server['snippets'][number]} snippet */
function snippetLine({ label, command }) {
  const copy = () =>
    navigator.clipboard
      .writeText(command)
      .then(() => toast(notice("good", "Copied.")));
  return h(
    "li",
    {},
    h("code", {}, command),
    button("Copy", copy, {
      class: "quiet",
      name: `Copy the command: ${label}`,
    }),
  );
}

export class Row {
  #name;
  #shown = "";
  #isLoggedIn = false;
  /** @type {Awaited<ReturnType<typeof toolList>> | undefined} */
  #tools;
  #switch = h("input", { type: "checkbox", role: "switch", class: "switch" });
  #badges = h("span", { class: "badges" });
  #details = h("div");
  #snippets = h("ul", { class: "snippets" });
  #panel = h("div", { class: "extra", "aria-live": "polite" });
  #login;
  #probe;
  #element;

  /** @param {string} name */
  constructor(name) {
    const report = (/** @type {Element} */ failure) =>
      fill(this.#panel, failure);
    this.#name = name;
    this.#switch.ariaLabel = `Enable ${name}`;
    this.#switch.addEventListener("change", () =>
      busy(this.#switch, () => this.#enable(), report),
    );
    this.#login = button(
      "Log in",
      () => (this.#isLoggedIn ? this.#act("logout") : this.#logIn()),
      { report },
    );
    this.#probe = button(
      "Probe",
      async () =>
        fill(this.#panel, (this.#tools = await toolList(name)).element),
      { name: `Probe ${name}`, report },
    );
    const commands = button(
      "Commands",
      () =>
        void (commands.ariaExpanded = String(
          !(this.#snippets.hidden = !this.#snippets.hidden),
        )),
      { class: "quiet", name: `Commands for ${name}` },
    );
    [commands.ariaExpanded, this.#snippets.hidden] = ["false", true];
    const remove = button("Remove", () => this.#confirmRemoval(), {
      class: "quiet danger",
      name: `Remove ${name}`,
    });
    const heading = h(
      "div",
      { class: "heading" },
      h("h3", {}, name),
      this.#badges,
      this.#switch,
    );
    this.#element = h(
      "li",
      { class: "panel" },
      heading,
      this.#details,
      h(
        "div",
        { class: "actions" },
        this.#probe,
        this.#login,
        commands,
        remove,
      ),
      this.#snippets,
      this.#panel,
    );
  }

  /** @param {Server} server @param {string} [loginFailure] */
  show(server, loginFailure) {
    const shown = JSON.stringify([server, loginFailure]);
    if (shown === this.#shown) return this.#element;
    this.#shown = shown;
    const wasLoggedIn = this.#isLoggedIn;
    this.#isLoggedIn = server.authStatus?.state === "authorized";
    if (this.#isLoggedIn !== wasLoggedIn) fill(this.#panel);
    if (this.#tools?.element.isConnected) void this.#tools.followFilter();
    const action = this.#isLoggedIn ? "Log out" : "Log in";
    Object.assign(fill(this.#login, action), {
      hidden: !server.authStatus,
      ariaLabel: `${action}: ${server.name}`,
    });
    [this.#switch.checked, this.#probe.disabled] = [
      server.enabled,
      !server.enabled,
    ];
    this.#element.classList.toggle("off", !server.enabled);
    fill(this.#badges, ...badges(server));
    fill(this.#snippets, ...server.snippets.map(snippetLine));
    const findings = h(
      "ul",
      { class: "findings" },
      ...server.findings.map(findingItem),
      loginFailure && findingItem({ level: "error", message: loginFailure }),
    );
    fill(
      this.#details,
      server.launch && h("p", { class: "launch mono" }, server.launch),
      h("p", { class: "faint" }, facts(server)),
      findings,
    );
    return this.#element;
  }

  /** @param {string} action @param {object} [fields] */
  async #act(action, fields) {
    await api(`servers/${action}`, { name: this.#name, ...fields });
    announceChange();
  }

  async #enable() {
    const enabled = this.#switch.checked;
    fill(this.#panel);
    await this.#act("enable", { enabled }).catch((error) => {
      this.#switch.checked = !enabled;
      throw error;
    });
  }

  async #logIn() {
    /** @type {{ authorizationUrl: string, takesCallback: boolean } | null} */
    const login = await api("servers/login", { name: this.#name });
    announceChange();
    if (!login) return;
    const link = h(
      "a",
      {
        href: login.authorizationUrl,
        target: "_blank",
        rel: "noopener noreferrer",
      },
      "Open the login page",
    );
    const code = h("input", { class: "mono", autocomplete: "off" });
    const finish = button("Finish", () =>
      this.#act("login-code", { code: code.value }),
    );
    const lead = login.takesCallback
      ? "If the browser cannot come back here, paste"
      : "Afterwards, paste";
    fill(
      this.#panel,
      h("p", {}, link),
      h("label", {}, `${lead} the address that it ends on`, code),
      h("div", { class: "actions" }, finish),
    );
    link.focus();
  }

  #confirmRemoval() {
    const status = h("div", { role: "status" });
    const remove = button(
      "Remove",
      () => this.#act("remove").then(() => box.close()),
      { class: "primary", report: (failure) => fill(status, failure) },
    );
    const box = dialog(
      `Remove ${this.#name}?`,
      h("p", {}, "Its definition and its stored login are deleted."),
      status,
      h("div", { class: "actions" }, remove),
    );
  }
}
