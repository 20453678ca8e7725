// Runs the everyday jobs under callgrind, and writes the functions that they
// use as a linker script.
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { BINARY } from "../interop/lib/home.mjs";
import { until } from "../interop/lib/processes.mjs";
import { measureBridge } from "./bridge.mjs";
import { measureCommands } from "./cli.mjs";
import { connectStdio } from "./clients.mjs";
import { inHome } from "./setup.mjs";

const SCRIPT = join(import.meta.dirname, "../../cli/code-order.ld");
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

async function useProxy(home, command) {
  const proxy = await connectStdio(home, [...command, "proxy"]);
  await proxy.request("tools/list", {});
  await proxy.call("demo__echo", { message: "hi" });
  await proxy.close();
}

function useServers([program, ...args]) {
  const servers = { demo: { command: "mcp-server-everything" } };
  return inHome(servers, async (home) => {
    await useProxy(home, [program, ...args]);

    const daemon = home.start(program, [...args, "daemon", "run"]);
    await until(async () => {
      const { code } = await home.run(BINARY, ["daemon", "status"]);
      return code === 0;
    }, "the daemon");
    await useProxy(home, [program, ...args]);
    const call = ["call", "demo", "echo", "message=hi"];
    await home.succeed(program, [...args, ...call]);
    await home.ours("daemon", "stop");
    await daemon.finish();
  });
}

/** The names of all functions that the jobs run. */
function usedFunctions() {
  return inHome({}, async (profiles) => {
    const command = [
      ...["valgrind", "--quiet", "--tool=callgrind", "--demangle=no"],
      "--compress-strings=no",
      `--callgrind-out-file=${profiles.path("profile.%p")}`,
      BINARY,
    ];
    await measureCommands(command);
    await measureBridge(command, 2000);
    await useServers(command);

    const names = new Set();
    for (const file of readdirSync(profiles.root)) {
      if (file.startsWith("profile.")) {
        const profile = readFileSync(profiles.path(file), "utf8");
        for (const [, symbol] of profile.matchAll(/^fn=([^'\n]+)/gm)) {
          names.add(symbol);
        }
      }
    }
    return names;
  });
}

/** The names of the program's own functions, which leaves out the C library's. */
function ownFunctions() {
  const listing = execFileSync("nm", [BINARY], {
    encoding: "utf8",
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  const matches = listing.matchAll(/^\w+ [tT] (\S+)$/gm);
  return new Set(matches.map(([, symbol]) => symbol));
}

/** Rust ends a name with a hash, which changes from build to build. */
function sectionPattern(symbol) {
  return `.text*.${symbol.replace(/17h[0-9a-f]{16}E.*/, "17h*")}`;
}

const symbols = ownFunctions().intersection(await usedFunctions());
const patterns = new Set([...symbols].map(sectionPattern));
const lines = [
  "/* Written by tests/bench/order-code. A stale line costs some memory, and nothing else. */",
  "SECTIONS { .text.everyday : { *(",
  ...[...patterns].sort(),
  ") } } INSERT BEFORE .text;",
];
writeFileSync(SCRIPT, `${lines.join("\n")}\n`);
