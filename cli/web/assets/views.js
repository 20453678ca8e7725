// The views of Apps that are open on the settings page.
/** @import { View } from "./app-types.js" */
import { AppHost } from "./app-host.js";
import { liveCall } from "./calls/live-call.js";
import { QuestionList } from "./calls/questions.js";
import { create } from "./dom.js";

const VIEW_ENDED =
  "This view has ended: its ten minutes are over, newer views took its place, or Apps were turned off.";
/**
 * A browser opens six connections to a host. The others stay free for the
 * answers to these requests' questions.
 */
const MAX_RUNNING_REQUESTS = 4;

/**
 * The open views, by id.
 * @type {Map<string, { host: AppHost, openedAt: number }>}
 */
const openViews = new Map();
/** @type {Set<Promise<unknown>>} */
const runningRequests = new Set();

/**
 * Closes each view that is missing from the list of live ones.
 * @param {string[]} liveViews
 * @param {number} requestedAt When the list was requested. It cannot include a
 *   view that was opened later.
 */
export function closeEndedViews(liveViews, requestedAt) {
  for (const [id, { host, openedAt }] of openViews) {
    if (openedAt <= requestedAt && !liveViews.includes(id)) {
      host.close(VIEW_ENDED);
      openViews.delete(id);
    }
  }
}

/**
 * Starts a request once there is room for it.
 * @template T
 * @param {() => Promise<T>} start
 * @returns {Promise<T>}
 */
async function whenThereIsRoom(start) {
  while (runningRequests.size >= MAX_RUNNING_REQUESTS) {
    await Promise.allSettled([Promise.race(runningRequests)]);
  }
  const request = start();
  runningRequests.add(request);
  try {
    return await request;
  } finally {
    runningRequests.delete(request);
  }
}

/**
 * Shows an App. The questions of the calls that it makes appear below it.
 * @param {View} view
 * @param {string} sandboxOrigin
 * @returns {AppHost}
 */
export function hostView(view, sandboxOrigin) {
  const questionArea = create("div");

  /**
   * @param {string} method
   * @param {object} params
   * @param {AbortSignal} signal
   * @returns {Promise<unknown>}
   */
  async function forward(method, params, signal) {
    const questions = new QuestionList(questionArea, view.descriptor.server);
    const body = { id: view.id, method, params };
    try {
      return await whenThereIsRoom(() =>
        liveCall("views/request-live", body, signal, (status) =>
          questions.show(status.questions),
        ),
      );
    } finally {
      questions.show([]);
    }
  }

  const host = new AppHost(view, sandboxOrigin, forward);
  host.element.append(questionArea);
  openViews.set(view.id, { host, openedAt: performance.now() });
  return host;
}
