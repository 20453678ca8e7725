// The form that sends a view of an App to a conversation of the Gateway.
/** @import { Conversation, Descriptor } from "./app-types.js" */
import { api } from "./api.js";
import { button, buttonRow } from "./controls.js";
import { create, setChildren } from "./dom.js";
import { notice } from "./notices.js";

const NO_CONVERSATION = "The Gateway has no conversation yet.";
const NO_LINK =
  "Only the text will be sent. A link needs `ui --public-origin`.";
const SENT_WITH_LINK = "Sent. Its link works for two minutes.";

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
    /** @type {{ hasLink: boolean }} */
    const { hasLink } = await api("views/send", {
      toolCallId,
      sessionKey: target.value,
      text: message.value,
    });
    if (hasLink) {
      setChildren(status, notice("good", SENT_WITH_LINK));
    } else {
      setChildren(status, notice("warning", "Sent, without a link."));
    }
  }

  async function showForm() {
    /** @type {Conversation[]} */
    const conversations = await api("conversations");
    if (conversations.length === 0) {
      setChildren(status, notice("info", NO_CONVERSATION));
      return;
    }
    const sendButton = button("Send", sendView, {
      class: "primary",
      errorArea: status,
    });
    setChildren(target, ...conversations.map(conversationOption));
    setChildren(status);
    setChildren(
      panel,
      !canLink && notice("warning", NO_LINK),
      create("label", {}, "Conversation", target),
      create("label", {}, "Message", message),
      buttonRow(sendButton),
      status,
    );
    target.focus();
  }

  const openButton = button("Send to conversation", showForm, {
    errorArea: status,
  });
  setChildren(panel, buttonRow(openButton), status);
  return panel;
}
