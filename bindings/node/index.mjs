import library from "./index.cjs";

export const {
  McpError,
  open,
  setLogger,
  normalize,
  validate,
  redact,
  contentSecurityPolicy,
} = library;
