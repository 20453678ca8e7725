// The outer frame of an App. It loads the App into an opaque origin and passes messages between it and the host.
(() => {
  if (window.parent === window) return;
  const inner = document.createElement("iframe");
  inner.title = "App";
  inner.setAttribute("sandbox", "allow-scripts allow-forms");
  /** Only our own pages may frame this one, so the first that sends an App is the host. */
  let hostOrigin = "";

  window.addEventListener("message", ({ source, origin, data }) => {
    const isForSandbox = String(data?.method).startsWith(
      "ui/notifications/sandbox-",
    );
    if (
      source === window.parent &&
      !hostOrigin &&
      data?.method === "ui/notifications/sandbox-resource-ready"
    ) {
      hostOrigin = origin;
      inner.srcdoc = data.params.html;
      document.body.append(inner);
    } else if (
      source === window.parent &&
      origin === hostOrigin &&
      !isForSandbox
    ) {
      inner.contentWindow?.postMessage(data, "*");
    } else if (source === inner.contentWindow && hostOrigin && !isForSandbox) {
      window.parent.postMessage(data, hostOrigin);
    }
  });
  window.parent.postMessage(
    {
      jsonrpc: "2.0",
      method: "ui/notifications/sandbox-proxy-ready",
      params: {},
    },
    "*",
  );
})();
