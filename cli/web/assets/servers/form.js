// The fields of one server, for adding it and for editing it.
/** @import { FormValues } from "../types.js" */
import { create } from "../dom.js";
import {
  checkbox,
  folded,
  labelled,
  select,
  showFieldset,
  textArea,
  textInput,
} from "../fields.js";

function createControls() {
  return {
    name: textInput({ required: true }),
    transport: select([
      ["stdio", "A program on this machine (stdio)"],
      ["", "HTTP, of either kind"],
      ["streamable-http", "Streamable HTTP"],
      ["sse", "SSE"],
    ]),
    command: textInput({ placeholder: "npx" }),
    args: textArea({ placeholder: "-y\n@modelcontextprotocol/server-memory" }),
    env: textArea({ rows: "2", placeholder: "API_KEY=${API_KEY}" }),
    cwd: textInput(),
    url: textInput({ placeholder: "https://docs.example/mcp" }),
    headers: textArea({
      rows: "2",
      placeholder: "Authorization: Bearer ${TOKEN}",
    }),
    oauth: checkbox(),
    oauthScope: textInput(),
    oauthRedirectUrl: textInput(),
    skipVerification: checkbox(),
    clientCert: textInput(),
    clientKey: textInput(),
    groups: textInput({ placeholder: "work, research" }),
    include: textArea({ rows: "2" }),
    exclude: textArea({ rows: "2", placeholder: "delete_*" }),
    timeout: textInput({ inputmode: "decimal" }),
    connectTimeout: textInput({ inputmode: "decimal" }),
    parallel: checkbox(),
    approval: select([
      ["auto", "If a tool may be unsafe"],
      ["prompt", "Always"],
      ["approve", "Never"],
    ]),
    share: select([
      ["auto", "Where that is safe"],
      ["always", "Always"],
      ["never", "Never"],
    ]),
  };
}

/**
 * @param {HTMLElement} control
 * @returns {control is HTMLInputElement & { type: "checkbox" }}
 */
function isCheckbox(control) {
  return control.getAttribute("type") === "checkbox";
}

export class ServerForm {
  #controls = createControls();

  #stdio = create(
    "fieldset",
    {},
    labelled("Command", this.#controls.command),
    labelled("Arguments, one a line", this.#controls.args),
    labelled("Environment, as in a .env file", this.#controls.env),
  );

  #http = create(
    "fieldset",
    {},
    labelled("URL", this.#controls.url),
    labelled("Headers, one a line", this.#controls.headers),
    labelled("Log in with OAuth", this.#controls.oauth),
  );

  #moreStdio = create(
    "fieldset",
    {},
    labelled("Working directory", this.#controls.cwd),
  );

  #moreOauth = create(
    "fieldset",
    {},
    labelled("OAuth scopes", this.#controls.oauthScope),
    labelled("OAuth redirect address", this.#controls.oauthRedirectUrl),
  );

  #moreHttp = create(
    "fieldset",
    {},
    this.#moreOauth,
    labelled("Client certificate file", this.#controls.clientCert),
    labelled("Client key file", this.#controls.clientKey),
    labelled("Do not check its certificate", this.#controls.skipVerification),
  );

  element = create(
    "div",
    {},
    labelled("Name", this.#controls.name),
    labelled("Transport", this.#controls.transport),
    this.#stdio,
    this.#http,
    labelled("Groups, separated by commas", this.#controls.groups),
    folded(
      "More settings",
      this.#moreStdio,
      this.#moreHttp,
      labelled("Offer only these tools, one a line", this.#controls.include),
      labelled("Hide these tools, one a line", this.#controls.exclude),
      labelled("Seconds to connect", this.#controls.connectTimeout),
      labelled("Seconds for a request", this.#controls.timeout),
      labelled("Its tools may run side by side", this.#controls.parallel),
      labelled("Codex asks before a call", this.#controls.approval),
      labelled("Clients share it in the daemon", this.#controls.share),
    ),
  );

  /** @type {FormValues} */
  #loaded;
  /** What each control showed of `#loaded`. */
  #shown = new Map();

  /** @param {FormValues} [values] The saved server's, if it is edited. */
  constructor(values = { transport: "stdio" }) {
    this.#loaded = values;
    for (const [key, control] of Object.entries(this.#controls)) {
      const value = values[key];
      if (isCheckbox(control)) {
        control.checked = value === true;
      } else if (value !== undefined) {
        control.value = String(value ?? "");
      }
    }
    this.#shown = this.#readControls();
    this.#showFieldsThatApply();
    this.element.addEventListener("change", () => this.#showFieldsThatApply());
  }

  /**
   * A field that was not edited is as it was loaded, even if its control cannot
   * hold that text, such as one with a line break.
   * @returns {FormValues}
   */
  values() {
    const values = { ...this.#loaded };
    for (const [key, value] of this.#readControls()) {
      if (value !== this.#shown.get(key)) {
        values[key] = value;
      }
    }
    values.transport ||= null;
    return values;
  }

  /** @returns {boolean} */
  isEdited() {
    const current = [...this.#readControls()];
    return current.some(([key, value]) => value !== this.#shown.get(key));
  }

  /** @returns {Map<string, string | boolean>} */
  #readControls() {
    const values = new Map();
    for (const [key, control] of Object.entries(this.#controls)) {
      values.set(key, isCheckbox(control) ? control.checked : control.value);
    }
    return values;
  }

  #showFieldsThatApply() {
    const isStdio = this.#controls.transport.value === "stdio";
    showFieldset(this.#stdio, isStdio);
    showFieldset(this.#moreStdio, isStdio);
    showFieldset(this.#http, !isStdio);
    showFieldset(this.#moreHttp, !isStdio);
    showFieldset(this.#moreOauth, this.#controls.oauth.checked);
  }
}
