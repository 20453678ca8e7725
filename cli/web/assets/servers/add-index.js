// Adding a server from the public index: search, fill in, review, add.
/** @import { IndexInput, IndexMatch, IndexRecord, Preview } from "../types.js" */
import { Failure, api } from "../api.js";
import { button, buttonRow, runAction } from "../controls.js";
import { create, setChildren } from "../dom.js";
import { notice } from "../notices.js";
import { badge } from "../lists.js";
import { labelled, select, textArea, textInput } from "../fields.js";

const MAX_MATCHES_SHOWN = 50;
const UNCHECKED =
  "Anyone can publish in the index, and nobody has checked this server. " +
  "Add it only if you trust it. It would run or call this:";

/**
 * @param {IndexInput} input
 * @returns {HTMLInputElement | HTMLSelectElement}
 */
function controlFor({ choices, secret }) {
  if (choices.length > 0) {
    return select(choices.map((choice) => [choice, choice]));
  }
  return textInput({ type: secret ? "password" : "text" });
}

/** The fields for one record, and the review of what they make of it. */
class RecordForm {
  element = create("div");
  #id;
  #status;
  #name = textInput({ required: true });
  #source;
  #variables = textArea({ rows: "2" });
  #inputArea = create("div");
  #previewArea = create("div", { "aria-live": "polite" });
  /**
   * The control for each value that the chosen source needs.
   * @type {Map<string, HTMLInputElement | HTMLSelectElement>}
   */
  #inputs = new Map();
  /**
   * The lines of the preview, while the fields are as they were for it.
   * @type {string[] | undefined}
   */
  #reviewed;

  /**
   * @param {IndexRecord} record
   * @param {HTMLElement} status
   */
  constructor(record, status) {
    const { id, version, description, repository, sources } = record.about;
    this.#id = `${id}@${version}`;
    this.#status = status;
    this.#name.value = id.split("/").at(-1) ?? id;
    this.#source = select(sources.map((source) => [source, source]));
    this.#source.value = record.source;
    this.#source.addEventListener("change", () => {
      runAction(this.#source, () => this.#followSource(), status);
    });
    this.#showInputs(record.inputs);
    this.element.addEventListener("input", () => this.#forgetReview());
    setChildren(
      this.element,
      create("h3", { class: "record" }, `${id} ${version}`),
      create("p", {}, description),
      repository && create("p", { class: "faint" }, repository),
      labelled("Name", this.#name),
      sources.length > 1 && labelled("Source", this.#source),
      this.#inputArea,
      labelled("Values that are optional, as in a .env file", this.#variables),
      buttonRow(button("Review", () => this.#review(), { errorArea: status })),
      this.#previewArea,
    );
  }

  focus() {
    this.#name.focus();
  }

  request() {
    if (!this.#reviewed) {
      throw new Failure("Nothing was added.", "Review what would run first.");
    }
    const body = { filled: this.#filled(), approved: this.#reviewed };
    return { path: "add/record", body };
  }

  /** @param {IndexInput[]} inputs */
  #showInputs(inputs) {
    const earlier = this.#inputs;
    this.#inputs = new Map();
    const fields = [];
    for (const input of inputs) {
      const control = controlFor(input);
      control.value = earlier.get(input.name)?.value ?? control.value;
      this.#inputs.set(input.name, control);
      const about = create("p", { class: "faint" }, input.description);
      fields.push(labelled(input.name, control), about);
    }
    setChildren(this.#inputArea, ...fields);
  }

  async #followSource() {
    const wanted = { id: this.#id, source: this.#source.value };
    /** @type {IndexRecord} */
    const record = await api("index/record", wanted);
    this.#showInputs(record.inputs);
  }

  #filled() {
    const typed = [...this.#inputs].filter(([, { value }]) => value !== "");
    return {
      id: this.#id,
      source: this.#source.value,
      name: this.#name.value,
      values: Object.fromEntries(
        typed.map(([name, { value }]) => [name, value]),
      ),
      variables: this.#variables.value,
    };
  }

  #forgetReview() {
    this.#reviewed = undefined;
    setChildren(this.#previewArea);
  }

  async #review() {
    setChildren(this.#status);
    /** @type {Preview} */
    const { lines, notes } = await api("index/preview", this.#filled());
    this.#reviewed = lines;
    setChildren(
      this.#previewArea,
      notice("warning", UNCHECKED),
      create("pre", { class: "preview" }, lines.join("\n")),
      ...notes.map((note) => notice("info", note)),
    );
  }
}

export class IndexMethod {
  element = create("div");
  #status;
  #words = textInput({ type: "search" });
  #summary = create("div", { "aria-live": "polite" });
  #matches = create("ul", { class: "matches" });
  #recordArea = create("div");
  /** @type {RecordForm | undefined} */
  #recordForm;

  /** @param {HTMLElement} status Where failures are shown. */
  constructor(status) {
    this.#status = status;
    const searchButton = button("Search", () => this.#search(), {
      errorArea: status,
    });
    this.#words.addEventListener("keydown", (event) => {
      if (event.key === "Enter") {
        // Enter would submit the dialog's form, which adds.
        event.preventDefault();
        searchButton.click();
      }
    });
    setChildren(
      this.element,
      labelled("Words to search for", this.#words),
      buttonRow(searchButton),
      this.#summary,
      this.#matches,
      this.#recordArea,
    );
  }

  request() {
    if (!this.#recordForm) {
      throw new Failure("Nothing was added.", "Search, and choose a server.");
    }
    return this.#recordForm.request();
  }

  async #search() {
    setChildren(this.#status);
    /** @type {{ servers: IndexMatch[], warnings: string[] }} */
    const found = await api("index/search", { words: this.#words.value });
    const shown = found.servers.slice(0, MAX_MATCHES_SHOWN);
    let count = `Servers that match: ${found.servers.length}.`;
    if (shown.length < found.servers.length) {
      count += ` These are the first ${shown.length}. More words find fewer.`;
    }
    setChildren(
      this.#summary,
      notice("info", count),
      ...found.warnings.map((warning) => notice("warning", warning)),
    );
    setChildren(this.#matches, ...shown.map((match) => this.#item(match)));
  }

  /**
   * @param {IndexMatch} match
   * @returns {HTMLLIElement}
   */
  #item({ id, version, description, sources, deprecated }) {
    const choose = button("Choose", () => this.#choose(id), {
      name: `Choose ${id}`,
      errorArea: this.#status,
    });
    const badges = create(
      "div",
      { class: "chips" },
      ...sources.map((source) => badge(source)),
      sources.length === 0 && badge("no package that we can run", "warning"),
      deprecated && badge("deprecated", "warning"),
    );
    const text = create(
      "div",
      {},
      create("p", { class: "mono" }, `${id} ${version}`),
      create("p", { class: "faint" }, description),
      badges,
    );
    return create("li", {}, text, sources.length > 0 && choose);
  }

  /** @param {string} id */
  async #choose(id) {
    /** @type {IndexRecord} */
    const record = await api("index/record", { id });
    this.#recordForm = new RecordForm(record, this.#status);
    setChildren(this.#status);
    setChildren(this.#summary);
    setChildren(this.#matches);
    setChildren(this.#recordArea, this.#recordForm.element);
    this.#recordForm.focus();
  }
}
