// The cost of calls into the Node package.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";

import { BUILT, REPOSITORY } from "../interop/lib/bindings/table.mjs";
import { timeStatus } from "./cli.mjs";
import { inHome, median, registry } from "./support.mjs";

export const measureNode = (openclaw) =>
  inHome(registry(20), async (home) => {
    await home.succeed("node", [
      join(REPOSITORY, "bindings/node/build.mjs"),
      "--from",
      BUILT,
    ]);
    const library = createRequire(import.meta.url)(
      join(REPOSITORY, "bindings/node"),
    );
    const mcp = library.open({ env: home.env });
    const runtime = await mcp.runtime();
    home.onClose(() => runtime.close());
    const [peer, ours] = [
      await timeStatus(home, openclaw),
      await median(1000, async () =>
        assert.equal((await mcp.status()).servers.length, 20),
      ),
    ];
    return {
      "status of 20 servers, ms": { peer, ours, "peer / ours": peer / ours },
      "normalize, ms": {
        ours: await median(10_000, () =>
          library.normalize({ type: "http", url: "https://docs.example/mcp" }),
        ),
      },
      "a tool call, ms": {
        ours: await median(2000, () =>
          runtime.call("s0__echo", { text: "hello" }),
        ),
      },
    };
  });
