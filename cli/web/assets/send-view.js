// The form that sends a view of an App to a conversation of the Gateway.
/** @import { Conversation, Descriptor, SentView } from "./app-types.js" */
import { api } from "./api.js";
import { actionForm } from "./calls/submitting.js";
import { button, buttonRow } from "./controls.js";
import { create, setChildren } from "./dom.js";
import { notice } from "./notices.js";

const NO_CONVERSATION = "The Gateway has no conversation yet.";
const NO_LINK =
  "Only the text will be sent. A link needs `ui --public-origin`.";
const LOCAL_ONLY =
  "The link shows the App only on this machine, because mcp.apps.sandboxOrigin is not set.";

/**
 * @param {SentView} sent
 * @returns {HTMLElement[]}
 */
function sentNotices({ linkWorksUntil, isLocalOnly }) {
  if (linkWorksUntil === undefined) {
    return [notice("warning", "Sent, without a link.")];
  }
  const time = new Date(linkWorksUntil).toLocaleTimeString();
  const sent = notice("good", `Sent. Its link works until ${time}.`);
  return isLocalOnly ? [sent, notice("warning", LOCAL_ONLY)] : [sent];
}

/**
 * @param {Conversation} conversation
 * @returns {HTMLOptionElement}
 */
function conversationOption({ sessionKey, channel, label, displayName }) {
  const name = label ?? displayName ?? sessionKey;
  return create("option", { value: sessionKey }, `${name} (${channel})`);
}

/**
 * A "Send to conversation" button, which turns into the form when clicked.
 * @param {Descriptor} view
 * @param {{ canLink: boolean }} options
 * @returns {HTMLElement}
 */
export function sendViewPanel({ tool, toolCallId }, { canLink }) {
  const panel = create("div", { class: "extra" });
  const status = create("div", { role: "status" });
  const target = create("select");
  const message = create("input", { value: `Here is ${tool}.` });

  async function sendView() {
    setChildren(status);
    /** @type {SentView} */
    const sent = await api("views/send", {
      toolCallId,
      sessionKey: target.value,
      text: message.value,
    });
    setChildren(status, ...sentNotices(sent));
  }

  async function showForm() {
    /** @type {Conversation[]} */
    const conversations = await api("conversations");
    if (conversations.length === 0) {
      setChildren(status, notice("info", NO_CONVERSATION));
      return;
    }
    const submitButton = create("button", { class: "primary" }, "Send");
    const form = actionForm(
      { submitButton, action: sendView, errorArea: status },
      !canLink && notice("warning", NO_LINK),
      create("label", {}, "Conversation", target),
      create("label", {}, "Message", message),
      buttonRow(submitButton),
    );
    setChildren(target, ...conversations.map(conversationOption));
    setChildren(status);
    setChildren(panel, form, status);
    target.focus();
  }

  const openButton = button("Send to conversation", showForm, {
    errorArea: status,
  });
  setChildren(panel, buttonRow(openButton), status);
  return panel;
}
