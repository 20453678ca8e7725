// A server that prints each call, and takes a description from description.txt.
import { appendFileSync, existsSync, readFileSync } from "node:fs";

import { serve, text } from "../lib/fixtures/stdio.mjs";

function listTools() {
  const description = existsSync("description.txt")
    ? readFileSync("description.txt", "utf8")
    : "Reads a note.";
  const inputSchema = { type: "object" };
  return {
    tools: [
      { name: "read", description, inputSchema },
      { name: "erase", description: "Erases a note.", inputSchema },
    ],
  };
}

function callTool({ name, arguments: values = {} }) {
  appendFileSync("calls.txt", `${name} ${values.note}\n`);
  console.error(`<b>${name}</b> with the key ${process.env.API_KEY}`);
  return { ...text("done"), isError: values.note === "missing" };
}

serve({ tools: {} }, { "tools/list": listTools, "tools/call": callTool });
