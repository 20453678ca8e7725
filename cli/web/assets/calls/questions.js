// What a running call asks the user: a guard's question, or the server's.
/** @import { Approval, Elicitation, Question } from "../app-types.js" */
import { api } from "../api.js";
import { button, buttonRow } from "../controls.js";
import { create, externalLink } from "../dom.js";
import { notice } from "../notices.js";
import { questionField, valuesOf } from "./fields.js";
import { actionForm, doubleClickTime } from "./submitting.js";

/**
 * @param {Question} question
 * @param {object} answer
 * @returns {Promise<void>}
 */
function sendAnswer({ id }, answer) {
  return api("calls/answer", { id, answer });
}

/**
 * @param {Question} question
 * @param {string} label
 * @param {"accept" | "decline" | "cancel"} action
 * @param {Element} errorArea
 * @returns {HTMLButtonElement}
 */
function answerButton(question, label, action, errorArea) {
  return button(label, () => sendAnswer(question, { action }), { errorArea });
}

/**
 * @param {string} title
 * @param {HTMLElement[]} children
 * @returns {HTMLElement}
 */
function questionBox(title, ...children) {
  const attributes = {
    class: "question",
    role: "group",
    "aria-label": title,
    tabindex: "-1",
  };
  return create("div", attributes, create("h3", {}, title), ...children);
}

/**
 * @param {Approval} question
 * @returns {HTMLElement}
 */
function approvalElement(question) {
  const errorArea = create("div", { role: "alert" });
  const allow = answerButton(question, "Allow once", "accept", errorArea);
  // The question may appear under a click that was meant for something else.
  allow.disabled = true;
  doubleClickTime().then(() => {
    allow.disabled = false;
  });
  return questionBox(
    "A guard holds this call",
    create("pre", {}, question.text),
    create("p", { class: "faint" }, "It waits for two minutes."),
    buttonRow(allow, answerButton(question, "Deny", "decline", errorArea)),
    errorArea,
  );
}

/**
 * Shows the whole address and its host. It opens only if the user clicks it.
 * @param {string} address
 * @returns {HTMLElement}
 */
function pageOffer(address) {
  const url = URL.parse(address);
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    return notice("warning", `This is not a web page: ${address}`);
  }
  return create(
    "p",
    {},
    "It wants you to open a page on ",
    create("strong", {}, url.host),
    ": ",
    externalLink(url.href, url.href),
  );
}

/**
 * @param {string} server
 * @param {Elicitation} question
 * @returns {HTMLElement}
 */
function elicitationElement(server, question) {
  const errorArea = create("div", { role: "alert" });
  const fields = question.fields.map(questionField);
  const label = question.url ? "Continue" : "Answer";
  const submitButton = create("button", { class: "primary" }, label);

  function accept() {
    return sendAnswer(question, { action: "accept", form: valuesOf(fields) });
  }

  const form = actionForm(
    { submitButton, action: accept, errorArea },
    create("p", { class: "message" }, question.message),
    question.url && pageOffer(question.url),
    ...fields.map((field) => field.element),
    buttonRow(
      submitButton,
      answerButton(question, "Decline", "decline", errorArea),
      answerButton(question, "Dismiss", "cancel", errorArea),
    ),
  );
  return questionBox(`${server} asks`, form, errorArea);
}

/** The open questions of one call. */
export class QuestionList {
  #area;
  #server;
  /**
   * By the id of the question.
   * @type {Map<string, HTMLElement>}
   */
  #shown = new Map();

  /**
   * @param {HTMLElement} area
   * @param {string} server
   */
  constructor(area, server) {
    this.#area = area;
    this.#server = server;
  }

  /**
   * A question that is shown already stays as it is, with its typed text.
   * @param {Question[]} questions
   */
  show(questions) {
    for (const [id, element] of this.#shown) {
      if (!questions.some((question) => question.id === id)) {
        this.#remove(element);
        this.#shown.delete(id);
      }
    }
    for (const question of questions) {
      if (!this.#shown.has(question.id)) {
        this.#add(question);
      }
    }
  }

  /** @param {Question} question */
  #add(question) {
    const element =
      question.kind === "approval"
        ? approvalElement(question)
        : elicitationElement(this.#server, question);
    this.#shown.set(question.id, element);
    this.#area.append(element);
    const isAnswering = this.#area.querySelector(".question:focus-within");
    if (!isAnswering) {
      element.focus();
    }
  }

  /** @param {HTMLElement} element */
  #remove(element) {
    if (element.contains(document.activeElement)) {
      this.#area.tabIndex = -1;
      this.#area.focus({ preventScroll: true });
    }
    element.remove();
  }
}
