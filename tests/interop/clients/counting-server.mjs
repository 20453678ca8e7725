// A server whose tool says which process it is, and how often that was called.
import { serve, text } from "../lib/fixtures/stdio.mjs";

let calls = 0;

serve(
  { tools: {} },
  {
    "tools/list": () => ({
      tools: [{ name: "count", inputSchema: { type: "object" } }],
    }),
    "tools/call": () => {
      calls += 1;
      return text(`call ${calls} in process ${process.pid}`);
    },
  },
);
