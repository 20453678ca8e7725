// What the settings page shows of a probe, and how its checkboxes edit the file.
import assert from "node:assert/strict";
import { test } from "node:test";

import { BINARY, CONFIG, Home } from "../lib/home.mjs";
import { freePort, listening, until } from "../lib/processes.mjs";
import { openUi } from "./page.mjs";

async function assertSecondProbeConnects(home) {
  const port = await freePort();
  const server = home.start("mcp-server-everything", ["streamableHttp"], {
    env: { PORT: port },
  });
  await listening(port);
  const url = `http://127.0.0.1:${port}/mcp`;
  home.withServers({ web: { url, transport: "streamable-http" } });
  const { page, click, waitForText } = await openUi(home);
  await click("Probe web");
  await waitForText("It answered");

  await server.stop();
  await click("Probe web");
  await page.locator("#servers .notice.error").waitFor();
  assert.equal(await page.getByText("It answered").count(), 0);
}

test("a second probe notices that an HTTP server has stopped", async (t) => {
  await assertSecondProbeConnects(new Home(t));
});

test("it notices that through the daemon too", async (t) => {
  const home = new Home(t);
  home.start(BINARY, ["daemon", "run"]);
  await until(async () => {
    const status = await home.run(BINARY, ["daemon", "status"]);
    return status.code === 0;
  }, "the daemon to run");
  await assertSecondProbeConnects(home);
});

test("what a probe found goes when the server is changed elsewhere", async (t) => {
  const home = new Home(t).withServers({ s: { command: "mcp-server-memory" } });
  const { page, click, waitForText } = await openUi(home);
  await waitForText("Probe it to see its token cost");
  await click("Probe s");
  await waitForText("read_graph");
  await waitForText(/about [\d,]+ tokens/);

  await home.ours("set", "s", '{"command":"false"}');
  await page.getByText("read_graph").waitFor({ state: "detached" });
  await waitForText("Probe it to see its token cost");
  await click("Probe s");
  const error = page.locator("#servers .notice.error");
  await error.waitFor();

  await home.ours("set", "s", '{"command":"mcp-server-memory"}');
  await error.waitFor({ state: "detached" });
});

test("unticking a tool keeps the order and the comments of the filter", async (t) => {
  const text = `{ mcp: { servers: { memory: {
  command: "mcp-server-memory",
  toolFilter: {
    exclude: [
      "slow", // Takes minutes
      "ask" // Wants an answer
    ]
  }
} } } }`;
  const home = new Home(t).write(CONFIG, text);
  const { page, click, waitForText } = await openUi(home);
  await click("Probe memory");
  await page.getByRole("checkbox", { name: "read_graph" }).uncheck();
  await waitForText("Without slow, ask, read_graph");
  const lines = '"ask", // Wants an answer\n      "read_graph"';
  assert.equal(
    home.read(CONFIG),
    text.replace('"ask" // Wants an answer', lines),
  );
});
