// A terminal app that follows a Gateway's chats, and calls the saved servers' tools:
//
//     node app.js STATE_DIRECTORY GATEWAY_URL TOKEN_FILE
//
// Its commands are `call TOOL JSON`, `send SESSION TEXT` and `retry`.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import {
  McpError,
  open,
  setLogger,
  type ApprovalAnswer,
  type Elicitation,
  type ElicitationAnswer,
  type HeldCall,
  type LinkStatus,
} from "openclaw-mcp";

const lines = createInterface(process.stdin)[Symbol.asyncIterator]();
let nextLine: Promise<IteratorResult<string, undefined>> | undefined;

/** A question that has expired leaves its line to the next reader. */
async function readLine(signal?: AbortSignal): Promise<string | undefined> {
  nextLine ??= lines.next();
  const { value } = await nextLine;
  signal?.throwIfAborted();
  nextLine = undefined;
  return value;
}

/** Text from chats and servers must not control the terminal. */
function show(text: string): void {
  console.log(text.replace(/\p{C}/gu, " "));
}

function describe(link: LinkStatus): string {
  switch (link.state) {
    case "waitingForPairing":
      return `${link.state} ${link.pairingRequestId ?? ""}`;
    case "down": {
      const waitMs = Math.max(0, (link.retryAtMs ?? 0) - Date.now());
      return `${link.state}, next attempt in ${Math.round(waitMs / 1000)} s`;
    }
    case "refused":
      return `${link.state}. ${link.reason} ${link.hint ?? ""}`;
    default:
      return link.state;
  }
}

async function onApproval(
  call: HeldCall,
  { signal }: { signal: AbortSignal },
): Promise<ApprovalAnswer> {
  const args = JSON.stringify(call.arguments);
  show(`allow ${call.tool} of ${call.server} with ${args}?`);
  return (await readLine(signal)) === "yes" ? "allow" : "deny";
}

/** Asks for the required fields, as texts. A form would use their types. */
async function onElicitation(
  question: Elicitation,
  { signal }: { signal: AbortSignal },
): Promise<ElicitationAnswer> {
  show(`${question.server} asks: ${question.message}`);
  if (question.url) {
    return { action: "decline" };
  }
  const content: Record<string, string> = {};
  for (const field of question.fields.filter((field) => field.required)) {
    show(`${field.name}?`);
    const value = await readLine(signal);
    if (!value) {
      return { action: "cancel" };
    }
    content[field.name] = value;
  }
  return { action: "accept", content };
}

const [stateDir, url, tokenFile] = process.argv.slice(2);
setLogger(({ level, message }) => console.error(`${level}: ${message}`));

const mcp = open({ stateDir });
const token = readFileSync(tokenFile, "utf8").trim();
const bridge = await mcp.bridge({ url, token });
const runtime = await mcp.runtime({
  clientName: "example app",
  onApproval,
  onElicitation,
});

async function showLink(): Promise<void> {
  for await (const link of bridge.linkStatuses()) {
    show(`link: ${describe(link)}`);
  }
}

async function showMessages(): Promise<void> {
  for await (const event of bridge.events()) {
    if (event.text) {
      show(`${event.sessionKey}: ${event.text}`);
    }
  }
}

async function perform(line: string): Promise<void> {
  const [command, subject, ...words] = line.split(" ");
  const rest = words.join(" ");
  if (command === "call" && rest) {
    const result = await runtime.call(subject, JSON.parse(rest));
    show(`result: ${JSON.stringify(result)}`);
  } else if (command === "send" && rest) {
    await bridge.send(subject, { text: rest });
    show("sent");
  } else if (command === "retry") {
    await bridge.retryLink();
  } else {
    show("Type `call TOOL JSON`, `send SESSION TEXT` or `retry`.");
  }
}

const followers = [showLink(), showMessages()];
for (let line = await readLine(); line !== undefined; line = await readLine()) {
  try {
    await perform(line);
  } catch (error) {
    const isOurs = error instanceof McpError;
    show(isOurs ? `${error.kind}: ${error.message}` : String(error));
  }
}
await runtime.close();
await bridge.close();
await Promise.all(followers);
