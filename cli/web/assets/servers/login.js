// Logging in to a server.
/** @import { PendingLogin } from "../types.js" */
import { announceChange, api } from "../api.js";
import { button, buttonRow, openDialog } from "../controls.js";
import { create, externalLink, setChildren } from "../dom.js";
import { checkbox, labelled, textArea, textInput } from "../fields.js";

/**
 * @param {string} name
 * @param {PendingLogin} login
 * @param {HTMLElement} area
 */
function showLoginSteps(name, { authorizationUrl, takesCallback }, area) {
  const link = externalLink(authorizationUrl, "Open the login page");
  const address = textInput();
  const status = create("div");
  const when = takesCallback
    ? "If the browser cannot come back here"
    : "Afterwards";

  async function finish() {
    await api("servers/login-code", { name, code: address.value });
    setChildren(area);
    announceChange();
  }

  setChildren(
    area,
    create("p", {}, link),
    labelled(`${when}, paste the address that it ends on`, address),
    buttonRow(button("Finish", finish, { errorArea: status })),
    status,
  );
  link.focus();
}

/**
 * Begins a login. If it needs the browser, the steps are shown in `area`.
 * @param {string} name
 * @param {HTMLElement} area
 * @param {object} [settings] What the dialog of options adds to the request.
 */
export async function beginLogin(name, area, settings) {
  /** @type {PendingLogin | null} */
  const login = await api("servers/login", { name, ...settings });
  setChildren(area);
  if (login) {
    showLoginSteps(name, login, area);
  }
  announceChange();
}

/**
 * Asks for what some providers need, and then begins a login.
 * @param {string} name
 * @param {HTMLElement} area
 */
export function openLoginOptions(name, area) {
  const clientId = textInput();
  const clientSecret = textInput({ type: "password" });
  const issuer = textInput();
  const params = textArea({ rows: "2", placeholder: "access_type=offline" });
  const noResource = checkbox();
  const status = create("div", { role: "status" });

  async function logIn() {
    const options = {
      clientId: clientId.value.trim() || undefined,
      clientSecret: clientSecret.value.trim() || undefined,
      trustIssuer: issuer.value.trim() || undefined,
      noResource: noResource.checked,
    };
    await beginLogin(name, area, { options, params: params.value });
    dialog.close();
    area.querySelector("a")?.focus();
  }

  const dialog = openDialog(
    `Login options for ${name}`,
    create("p", { class: "faint" }, "They are remembered with the login."),
    labelled("Client id, if you created a client at the provider", clientId),
    labelled("Client secret", clientSecret),
    labelled("Issuer to trust", issuer),
    labelled("Parameters for the login page, one KEY=VALUE a line", params),
    labelled("Leave out the resource parameter", noResource),
    status,
    buttonRow(button("Log in", logIn, { class: "primary", errorArea: status })),
  );
}
