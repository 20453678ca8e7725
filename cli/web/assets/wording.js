// Numbers, times and the outcome of a change, in words.
import { create } from "./dom.js";
import { notice } from "./notices.js";

const TIME_OF_DAY = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "medium",
});

/**
 * A number with its noun: "1 call", "2 calls".
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A local time. One of today has no date.
 * @param {string | number} when In RFC 3339, or in milliseconds since 1970.
 * @returns {HTMLTimeElement}
 */
export function timeElement(when) {
  const date = new Date(when);
  const isToday = date.toDateString() === new Date().toDateString();
  const format = isToday ? TIME_OF_DAY : DATE_AND_TIME;
  return create("time", { datetime: date.toISOString() }, format.format(date));
}

/**
 * Says that something was done, and what else the user should know.
 * @param {string} done
 * @param {string[]} [warnings]
 * @returns {HTMLElement[]}
 */
export function outcomeNotices(done, warnings = []) {
  const warningNotices = warnings.map((warning) => notice("warning", warning));
  return [notice("good", done), ...warningNotices];
}
