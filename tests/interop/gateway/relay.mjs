// A TCP relay between the bridge and the Gateway, for tests of a lost connection.
import { connect, createServer } from "node:net";

import { listenOnLoopback } from "../lib/processes.mjs";

class Relay {
  /** The WebSocket URL that the bridge connects to. */
  url;
  /** While true, new connections are closed at once. */
  refusesConnections = false;
  /** While true, what the Gateway sends does not reach the bridge. */
  dropsResponses = false;

  #gatewayPort;
  #connections = [];

  constructor(gatewayPort) {
    this.#gatewayPort = gatewayPort;
  }

  accept(bridgeSocket) {
    if (this.refusesConnections) {
      bridgeSocket.destroy();
      return;
    }
    const gatewaySocket = connect(this.#gatewayPort, "127.0.0.1");
    for (const socket of [bridgeSocket, gatewaySocket]) {
      socket.on("error", () => {
        // The tests break these connections on purpose.
      });
    }
    bridgeSocket.pipe(gatewaySocket);
    gatewaySocket.on("data", (bytes) => {
      if (!this.dropsResponses) {
        bridgeSocket.write(bytes);
      }
    });
    gatewaySocket.on("close", () => bridgeSocket.destroy());
    this.#connections.push({ bridgeSocket, gatewaySocket });
  }

  /** Lets the responses to the bridge's next request through, and no later ones. */
  dropResponsesAfterNextRequest() {
    const { bridgeSocket } = this.#connections.at(-1);
    bridgeSocket.once("data", () => {
      bridgeSocket.once("data", () => {
        this.dropsResponses = true;
      });
    });
  }

  /** Closes every open connection. */
  disconnect() {
    for (const connection of this.#connections.splice(0)) {
      connection.bridgeSocket.destroy();
      connection.gatewaySocket.destroy();
    }
  }
}

/** Starts a relay to the Gateway at this URL. It stops when the home closes. */
export async function startRelay(home, gatewayUrl) {
  const relay = new Relay(new URL(gatewayUrl).port);
  const server = createServer((socket) => relay.accept(socket));
  const port = await listenOnLoopback(server);
  home.onClose(() => server.close());
  relay.url = `ws://127.0.0.1:${port}`;
  return relay;
}
