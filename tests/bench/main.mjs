// Runs the benchmarks named in the arguments, or all, and prints a table for each.
import { BINARY } from "../interop/lib/home.mjs";
import { measureBridge } from "./bridge.mjs";
import { measureCommands } from "./cli.mjs";
import { measureDaemonCost } from "./daemon.mjs";
import { measureDaily } from "./daily.mjs";
import { measureNode } from "./node.mjs";
import { measureProxy } from "./proxy.mjs";
import { measureScale } from "./scale.mjs";
import { measureSharing } from "./sharing.mjs";
import { stress } from "./stress.mjs";

const OPENCLAW = ["openclaw", "mcp"];

/** Measures a peer's command and then ours, and returns a row for each figure. */
async function compareWith(peerCommand, measure) {
  const peerFigures = await measure(peerCommand);
  const ourFigures = await measure([BINARY]);
  const rows = {};
  for (const [name, ours] of Object.entries(ourFigures)) {
    const peer = peerFigures[name];
    rows[name] = { peer, ours, "peer / ours": peer / ours };
  }
  return rows;
}

/** Rounds a number, or every number in a table, to three significant digits. */
function rounded(value) {
  if (typeof value === "number") {
    return Number(value.toPrecision(3));
  }
  const entries = Object.entries(value);
  return Object.fromEntries(entries.map(([key, item]) => [key, rounded(item)]));
}

const benchmarks = {
  cli: () => compareWith(OPENCLAW, measureCommands),
  bridge: () => compareWith(OPENCLAW, measureBridge),
  proxy: () => compareWith(["mcporter"], measureProxy),
  daily: () => compareWith(["mcporter"], measureDaily),
  daemon: measureDaemonCost,
  node: () => measureNode(OPENCLAW),
  scale: measureScale,
  sharing: measureSharing,
  stress,
};

const allNames = Object.keys(benchmarks);
const requestedNames = process.argv.slice(2);
for (const name of requestedNames.length > 0 ? requestedNames : allNames) {
  if (!allNames.includes(name)) {
    throw new Error(`The benchmarks are ${allNames.join(", ")}.`);
  }
  const rows = await benchmarks[name]();
  console.log(name);
  console.table(rounded(rows));
}
