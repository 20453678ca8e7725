// The outer frame of an App. It loads the App into an inner frame with an opaque
// origin, and passes messages between the App and the host page.

const SANDBOX_METHOD_PREFIX = "ui/notifications/sandbox-";

/**
 * Reports what the policy blocks, and the errors that nothing catches. Its
 * source runs in the App's frame, so it uses nothing from outside.
 */
function reportProblems() {
  /** @param {object} params */
  function report(params) {
    const message = { jsonrpc: "2.0", method: "openclaw-mcp/problem", params };
    window.parent.postMessage(message, "*");
  }

  addEventListener("securitypolicyviolation", (event) => {
    report({ directive: event.effectiveDirective, source: event.blockedURI });
  });
  addEventListener("error", (event) => {
    // A browser also uses this event for notices that nothing has thrown.
    if (event.error) {
      report({ error: event.message });
    }
  });
  addEventListener("unhandledrejection", (event) => {
    report({ error: String(event.reason) });
  });
  document.currentScript?.remove();
}

/**
 * The App's HTML after the script that reports its problems. A `srcdoc` needs
 * no doctype at its start.
 * @param {string} html
 * @returns {string}
 */
function withProblemReports(html) {
  const script = document.createElement("script");
  script.textContent = `(${reportProblems})()`;
  return script.outerHTML + html.replace(/^\uFEFF/, "");
}

function startSandbox() {
  const appFrame = document.createElement("iframe");
  appFrame.title = "App";
  appFrame.setAttribute("sandbox", "allow-scripts allow-forms");
  // The response's policy says who may frame this page, so the host is the first
  // parent that sends an App.
  let hostOrigin = "";

  /**
   * Messages between the host and this frame are never passed on.
   * @param {MessageEvent} event
   * @returns {boolean}
   */
  function isSandboxMessage({ data }) {
    return String(data?.method).startsWith(SANDBOX_METHOD_PREFIX);
  }

  /** @param {MessageEvent} event */
  function onHostMessage(event) {
    const { origin, data } = event;
    const bringsApp =
      data?.method === "ui/notifications/sandbox-resource-ready";
    if (!hostOrigin && bringsApp) {
      hostOrigin = origin;
      appFrame.srcdoc = withProblemReports(data.params.html);
      document.body.append(appFrame);
    } else if (origin === hostOrigin && !isSandboxMessage(event)) {
      appFrame.contentWindow?.postMessage(data, "*");
    }
  }

  /** @param {MessageEvent} event */
  function onAppMessage(event) {
    if (hostOrigin && !isSandboxMessage(event)) {
      window.parent.postMessage(event.data, hostOrigin);
    }
  }

  window.addEventListener("message", (event) => {
    if (event.source === window.parent) {
      onHostMessage(event);
    } else if (event.source === appFrame.contentWindow) {
      onAppMessage(event);
    }
  });
  const method = "ui/notifications/sandbox-proxy-ready";
  window.parent.postMessage({ jsonrpc: "2.0", method, params: {} }, "*");
}

if (window.parent !== window) {
  startSandbox();
}
