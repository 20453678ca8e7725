// The cost of calls into the Node package.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";

import { BUILT, REPOSITORY } from "../interop/lib/bindings/table.mjs";
import { timeStatus } from "./cli.mjs";
import { inHome, registry } from "./setup.mjs";
import { medianMs } from "./timing.mjs";

const PACKAGE = join(REPOSITORY, "bindings/node");
const SERVER_COUNT = 20;
const require = createRequire(import.meta.url);

export function measureNode(openclawCommand) {
  return inHome(registry(SERVER_COUNT), async (home) => {
    await home.succeed("node", [join(PACKAGE, "build.mjs"), "--from", BUILT]);
    const library = require(PACKAGE);
    const mcp = library.open({ env: home.env });
    const runtime = await mcp.runtime();
    home.onClose(() => runtime.close());

    const peerStatusMs = await timeStatus(home, openclawCommand);
    const statusMs = await medianMs(1000, async () => {
      const { servers } = await mcp.status();
      assert.equal(servers.length, SERVER_COUNT);
    });
    const normalizeMs = await medianMs(10_000, () => {
      library.normalize({ type: "http", url: "https://docs.example/mcp" });
    });
    const callMs = await medianMs(2000, async () => {
      const { content } = await runtime.call("s0__echo", { text: "hello" });
      assert.equal(content[0].text, "hello");
    });
    return {
      [`status of ${SERVER_COUNT} servers, ms`]: {
        peer: peerStatusMs,
        ours: statusMs,
        "peer / ours": peerStatusMs / statusMs,
      },
      "normalize, ms": { ours: normalizeMs },
      "a tool call, ms": { ours: callMs },
    };
  });
}
