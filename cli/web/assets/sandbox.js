// The outer frame of an App. It loads the App into an inner frame with an opaque
// origin, and passes messages between the App and the host page.

const SANDBOX_METHOD_PREFIX = "ui/notifications/sandbox-";

function startSandbox() {
  const appFrame = document.createElement("iframe");
  appFrame.title = "App";
  appFrame.setAttribute("sandbox", "allow-scripts allow-forms");
  // Only our own pages may frame this one, so the host is the first page that
  // sends an App.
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
      appFrame.srcdoc = data.params.html;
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
