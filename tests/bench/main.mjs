// Runs the named benchmarks, or all, and prints a table for each.
import { BINARY } from "../interop/lib/home.mjs";
import { measureBridge } from "./bridge.mjs";
import { measureCommands } from "./cli.mjs";
import { measureNode } from "./node.mjs";
import { measureProxy } from "./proxy.mjs";
import { measureScale } from "./scale.mjs";
import { stress } from "./stress.mjs";

const OPENCLAW = ["openclaw", "mcp"];

async function beside(peer, measure) {
  const [theirs, ours] = [await measure(peer), await measure([BINARY])];
  return Object.fromEntries(
    Object.keys(ours).map((name) => [
      name,
      {
        peer: theirs[name],
        ours: ours[name],
        "peer / ours": theirs[name] / ours[name],
      },
    ]),
  );
}

const benchmarks = {
  cli: () => beside(OPENCLAW, measureCommands),
  bridge: () => beside(OPENCLAW, measureBridge),
  proxy: () => beside(["mcporter"], measureProxy),
  node: () => measureNode(OPENCLAW),
  scale: measureScale,
  stress,
};

for (const name of process.argv.length > 2
  ? process.argv.slice(2)
  : Object.keys(benchmarks)) {
  if (!benchmarks[name])
    throw new Error(
      `The benchmarks are ${Object.keys(benchmarks).join(", ")}.`,
    );
  const rows = await benchmarks[name]();
  console.log(name);
  console.table(
    JSON.parse(
      JSON.stringify(rows, (_, value) =>
        typeof value === "number" ? Number(value.toPrecision(3)) : value,
      ),
    ),
  );
}
