// The content blocks and messages that the conformance fixture returns.

export const BASE64_BYTES = btoa("a few bytes");
export const IMAGE = {
  type: "image",
  data: BASE64_BYTES,
  mimeType: "image/png",
};
export const AUDIO = {
  type: "audio",
  data: BASE64_BYTES,
  mimeType: "audio/wav",
};

export function textBlock(text) {
  return { type: "text", text };
}

export function embeddedResource(uri) {
  const text = "Embedded resource content for testing.";
  return { type: "resource", resource: { uri, mimeType: "text/plain", text } };
}

/** One message of the user for each content block. */
export function userMessages(...blocks) {
  return blocks.map((content) => ({ role: "user", content }));
}
