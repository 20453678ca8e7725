// The least that a server in Node does for a call. One that uses an SDK takes longer.
import { serve, text } from "../interop/lib/fixtures/stdio.mjs";

const ECHO = { name: "echo", inputSchema: { type: "object" } };

serve(
  { tools: {} },
  {
    "tools/list": () => ({ tools: [ECHO] }),
    "tools/call": (params) => text(params.arguments.text),
  },
);
