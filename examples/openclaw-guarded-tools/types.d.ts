// The part of OpenClaw's plugin API that this plugin uses.
import type { JsonValue } from "openclaw-mcp";

export type JsonObject = { [key: string]: JsonValue };

export type Content =
  | { type: "text"; text: string }
  | { type: "image"; data: string; mimeType: string };

export interface ToolResult {
  content: Content[];
  details: object;
}

export interface Tool<Params> {
  name: string;
  label: string;
  description: string;
  parameters: object;
  /** `network` has OpenClaw treat the results as untrusted text. */
  resultContentSource: "network";
  execute(
    toolCallId: string,
    params: Params,
    signal?: AbortSignal,
  ): Promise<ToolResult>;
}

/** The parameters of `mcp_call`. */
export interface CallParams {
  name: string;
  arguments?: JsonObject;
}

export interface ToolCallEvent {
  toolCallId?: string;
  params: CallParams;
}

export interface Question {
  title: string;
  description: string;
  allowedDecisions: string[];
}

export interface HookResult {
  requireApproval: Question & { onResolution(decision: string): void };
}

export interface PluginApi {
  config: { tools?: { deny?: string[] } };
  pluginConfig?: { servers?: string[] };
  logger: { warn(message: string): void };
  registerTool<Params>(tool: Tool<Params>): void;
  registerService(service: {
    id: string;
    start(): void;
    stop(): Promise<void>;
  }): void;
  on(
    hook: "before_tool_call",
    handler: (event: ToolCallEvent) => Promise<HookResult | undefined>,
    options: { matcher: string[]; timeoutMs: number },
  ): void;
}
