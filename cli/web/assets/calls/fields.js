// The fields of a form, one for each parameter of a tool or a question.
/** @import { FormValues, Parameter } from "../app-types.js" */
import { create } from "../dom.js";

/**
 * @typedef {object} Field
 * @property {HTMLElement} element
 * @property {(form: FormValues) => void} addTo
 */

const MAX_ROWS = 12;

/**
 * @param {Parameter} parameter
 * @param {string} type
 * @returns {boolean}
 */
function takes({ types }, type) {
  return types.length === 0 || types.includes(type);
}

/**
 * @param {Parameter} parameter
 * @returns {boolean}
 */
function takesJson({ types }) {
  return types.includes("object") || types.includes("array");
}

/**
 * @param {Parameter} parameter
 * @returns {boolean}
 */
function mayBeLeftOut({ required, defaultValue }) {
  return !required || defaultValue !== undefined;
}

/**
 * For example "array, as JSON, optional · The files to read".
 * @param {Parameter} parameter
 * @returns {string}
 */
function describe(parameter) {
  const facts = [];
  if (parameter.types.length > 0) {
    facts.push(parameter.types.join(" or "));
  }
  if (parameter.itemChoices) {
    const items = parameter.itemChoices.map((item) => JSON.stringify(item));
    facts.push(`of ${items.join(" | ")}`);
  }
  if (takesJson(parameter)) {
    facts.push("as JSON");
  }
  if (!parameter.required) {
    facts.push("optional");
  }
  return [facts.join(", "), parameter.description].filter(Boolean).join(" · ");
}

/**
 * @param {Parameter} parameter
 * @param {HTMLElement} control
 * @returns {HTMLLabelElement}
 */
function labelled(parameter, control) {
  const description = create("span", { class: "faint" }, describe(parameter));
  return create("label", {}, `${parameter.name} `, description, control);
}

/**
 * Plain words stand as they are. Beside other values, every choice is JSON, so
 * that `1` and `"1"` look different.
 * @param {unknown[]} choices
 * @param {string[]} [titles]
 * @returns {string[]}
 */
function choiceLabels(choices, titles = []) {
  const areWords = choices.every(
    (choice) => typeof choice === "string" && choice.trim() !== "",
  );
  return choices.map((choice, index) => {
    const value = areWords ? String(choice) : JSON.stringify(choice);
    return titles[index] ? `${titles[index]} (${value})` : value;
  });
}

/**
 * The values to choose from. There are none if the value is typed in.
 * @param {Parameter} parameter
 * @returns {unknown[]}
 */
function choicesOf({ types, choices }) {
  const isBoolean =
    types.includes("boolean") &&
    types.every((type) => type === "boolean" || type === "null");
  const values = isBoolean && choices.length === 0 ? [true, false] : choices;
  const lacksNull = types.includes("null") && !values.includes(null);
  return values.length > 0 && lacksNull ? [...values, null] : values;
}

/**
 * @param {Parameter} parameter
 * @param {unknown[]} choices
 * @returns {Field}
 */
function choiceField(parameter, choices) {
  const { name, defaultValue } = parameter;
  const unset =
    defaultValue === undefined
      ? ""
      : `(default: ${JSON.stringify(defaultValue)})`;
  const labels = choiceLabels(choices, parameter.choiceTitles);
  const select = create(
    "select",
    { name, required: !mayBeLeftOut(parameter), class: "mono" },
    create("option", { value: "" }, unset),
    ...labels.map((label) => create("option", {}, label)),
  );
  return {
    element: labelled(parameter, select),
    addTo(form) {
      if (select.selectedIndex === 0) {
        form.texts.push([name, ""]);
      } else {
        form.values[name] = choices[select.selectedIndex - 1];
      }
    },
  };
}

/**
 * @param {string} text
 * @returns {string} The JSON type that the text spells.
 */
function spelledType(text) {
  let value;
  try {
    value = JSON.parse(text);
  } catch {
    return "string";
  }
  if (value === null) {
    return "null";
  }
  return Array.isArray(value) ? "array" : typeof value;
}

/**
 * The offer to send the text as a string, if it would otherwise not be one.
 * @param {Parameter} parameter
 * @param {string} text
 * @returns {string} Empty if there is nothing to offer.
 */
function stringOffer(parameter, text) {
  if (!takes(parameter, "string")) {
    return "";
  }
  if (text === "") {
    const offer = `Send ${parameter.name} as an empty string`;
    return mayBeLeftOut(parameter) ? offer : "";
  }
  const type = spelledType(text);
  const isOtherType =
    (type !== "string" && takes(parameter, type)) ||
    (type === "number" && takes(parameter, "integer"));
  return isOtherType ? `Send ${parameter.name} as a string` : "";
}

/**
 * @param {Parameter} parameter
 * @returns {Field}
 */
function textField(parameter) {
  const { name, defaultValue } = parameter;
  const takesString = takes(parameter, "string");
  // An input would turn the line breaks of a pasted text into spaces.
  const tag = takesString || takesJson(parameter) ? "textarea" : "input";
  const control = create(tag, {
    name,
    class: "mono",
    required: !mayBeLeftOut(parameter) && !takesString,
    placeholder: JSON.stringify(defaultValue),
    autocomplete: "off",
    autocapitalize: "off",
    autocorrect: "off",
    spellcheck: "false",
  });
  const asString = create("input", { type: "checkbox" });
  const offerText = create("span");
  const offer = create("label", { class: "check faint" }, asString, offerText);

  function followText() {
    if (control instanceof HTMLTextAreaElement) {
      control.rows = control.value.split("\n", MAX_ROWS).length;
    }
    const text = stringOffer(parameter, control.value);
    if (text !== offerText.textContent) {
      offerText.textContent = text;
      asString.checked = false;
    }
    offer.hidden = text === "";
  }

  control.addEventListener("input", followText);
  followText();
  return {
    element: create(
      "div",
      { class: "field" },
      labelled(parameter, control),
      offer,
    ),
    addTo(form) {
      if (asString.checked) {
        form.values[name] = control.value;
      } else {
        form.texts.push([name, control.value]);
      }
    },
  };
}

/**
 * The field for a tool's argument. A list is JSON, so it can have any order.
 * @param {Parameter} parameter
 * @returns {Field}
 */
export function argumentField(parameter) {
  const choices = choicesOf(parameter);
  if (choices.length > 0) {
    return choiceField(parameter, choices);
  }
  return textField(parameter);
}

/**
 * The field for a server's question, in which a list is a multiple choice.
 * @param {Parameter} parameter
 * @returns {Field}
 */
export function questionField(parameter) {
  const { name, description, required, defaultValue, itemChoices } = parameter;
  if (!itemChoices) {
    return argumentField(parameter);
  }
  const defaults = Array.isArray(defaultValue) ? defaultValue : [];
  const boxes = itemChoices.map((choice) =>
    create("input", { type: "checkbox", checked: defaults.includes(choice) }),
  );
  const texts = choiceLabels(itemChoices, parameter.choiceTitles);
  const labels = texts.map((label, index) =>
    create("label", { class: "check" }, boxes[index], label),
  );
  const legend = create(
    "legend",
    {},
    `${name} `,
    create("span", { class: "faint" }, description),
  );
  return {
    element: create("fieldset", { class: "field" }, legend, ...labels),
    addTo(form) {
      const chosen = itemChoices.filter((_, index) => boxes[index].checked);
      if (required || chosen.length > 0 || defaults.length > 0) {
        form.values[name] = chosen;
      }
    },
  };
}

/**
 * @param {Field[]} fields
 * @returns {FormValues}
 */
export function valuesOf(fields) {
  // A parameter may be named `__proto__`.
  /** @type {FormValues} */
  const form = { texts: [], values: Object.create(null) };
  for (const field of fields) {
    field.addTo(form);
  }
  return form;
}
