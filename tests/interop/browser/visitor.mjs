// A browser on another device, which reaches `ui` through public HTTPS origins.
import { execFileSync } from "node:child_process";
import { createServer, request } from "node:http";
import { createServer as createTlsServer } from "node:https";

import { listenOnLoopback } from "../lib/processes.mjs";
import { browser } from "./browser.mjs";

function selfSignedCertificate(home) {
  const command =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=visitor -keyout key.pem -out cert.pem";
  execFileSync("openssl", command.split(" "), {
    cwd: home.root,
    stdio: "ignore",
  });
  return { key: home.read("key.pem"), cert: home.read("cert.pem") };
}

/** A reverse proxy that ends TLS, and knows no host but those of the table. */
function createReverseProxy(home, loopbackOrigins) {
  return createTlsServer(selfSignedCertificate(home), (incoming, response) => {
    const { method, headers, url } = incoming;
    const target = loopbackOrigins[`https://${headers.host}`];
    if (!target) {
      response.writeHead(502).end();
      return;
    }
    const forwarded = request(target + url, { method, headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    forwarded.on("error", () => response.destroy());
    incoming.pipe(forwarded);
  });
}

/**
 * Opens a page whose every connection ends at a reverse proxy on this machine.
 * `loopbackOrigins` maps each public origin to the loopback one behind it.
 */
export async function openVisitorPage(home, loopbackOrigins) {
  const reverseProxy = createReverseProxy(home, loopbackOrigins);
  const tunnel = createServer((_, response) => response.writeHead(502).end());
  tunnel.on("connect", (_, socket) => {
    socket.on("error", () => socket.destroy());
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    reverseProxy.emit("connection", socket);
  });
  const port = await listenOnLoopback(tunnel);
  home.onClose(() => tunnel.close());

  const context = await browser.newContext({
    proxy: { server: `http://127.0.0.1:${port}` },
    ignoreHTTPSErrors: true,
  });
  home.onClose(() => context.close());
  return context.newPage();
}
