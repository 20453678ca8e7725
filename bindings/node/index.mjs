import library from "./index.cjs";

export const {
  McpError,
  open,
  normalize,
  validate,
  redact,
  contentSecurityPolicy,
} = library;
