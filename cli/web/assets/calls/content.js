// Shows the blocks of a result: text, images, audio, resources and links.
/** @import { ContentBlock, ResourceContents } from "../app-types.js" */
import { Failure, api } from "../api.js";
import { button, buttonRow } from "../controls.js";
import { create, externalLink, setChildren } from "../dom.js";
import { notice } from "../notices.js";

/** The image types that are shown. SVG is left out, since it is markup. */
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp|avif|bmp)$/i;
const AUDIO_TYPE = /^audio\/[\w.+-]+$/i;
const DOWNLOAD_TIMEOUT_MS = 60_000;

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function textElement(text) {
  if (text === "") {
    return create("p", { class: "faint" }, "An empty text");
  }
  // With a tabindex, a long text can be scrolled from the keyboard.
  return create("pre", { tabindex: "0" }, text);
}

/**
 * @param {unknown[]} facts Those that are no text are left out.
 * @returns {HTMLElement}
 */
function caption(...facts) {
  const texts = facts.filter((fact) => typeof fact === "string" && fact !== "");
  return create("p", { class: "faint" }, texts.join(" · "));
}

/**
 * @param {string} base64
 * @param {string} name
 */
function download(base64, name) {
  let bytes;
  try {
    bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
  } catch {
    throw new Failure("The server's data is not base64.");
  }
  // With its own type, a browser could open the file as a page of our origin.
  const file = new Blob([bytes], { type: "application/octet-stream" });
  const href = URL.createObjectURL(file);
  create("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_TIMEOUT_MS);
}

/**
 * @param {string} base64
 * @param {string} mediaType
 * @returns {HTMLElement | undefined}
 */
function preview(base64, mediaType) {
  const src = `data:${mediaType};base64,${base64}`;
  if (IMAGE_TYPE.test(mediaType)) {
    return create("img", { src, alt: "An image from the tool" });
  }
  if (AUDIO_TYPE.test(mediaType)) {
    const label = "Audio from the tool";
    return create("audio", { src, controls: true, "aria-label": label });
  }
  return undefined;
}

/**
 * Binary data, which can be saved even if it cannot be shown.
 * @param {string} base64
 * @param {unknown} mimeType
 * @param {string} name The name to save it under.
 * @returns {HTMLElement}
 */
function binaryElement(base64, mimeType, name) {
  const [mediaType] = String(mimeType).split(";");
  const errorArea = create("div");
  const save = button("Save", () => download(base64, name), {
    name: `Save ${name}`,
    errorArea,
  });
  const shown = preview(base64, mediaType.trim());
  shown?.addEventListener("error", () => {
    shown.replaceWith(notice("warning", "This browser cannot show the data."));
  });
  return create("div", {}, shown, buttonRow(save), errorArea);
}

/**
 * @param {"Image" | "Audio"} kind
 * @param {ContentBlock} block
 * @returns {HTMLElement | undefined}
 */
function mediaElement(kind, { data, mimeType }) {
  if (typeof data !== "string") {
    return undefined;
  }
  const extension = /\/(\w+)/.exec(String(mimeType))?.[1] ?? "bin";
  const name = `${kind.toLowerCase()}.${extension}`;
  const content = binaryElement(data, mimeType, name);
  return create("div", {}, caption(kind, mimeType), content);
}

/**
 * @param {ResourceContents | null | undefined} resource
 * @returns {HTMLElement | undefined}
 */
function resourceElement(resource) {
  const { uri, mimeType, text, blob } = resource ?? {};
  const heading = caption("Resource", uri, mimeType);
  if (typeof text === "string") {
    return create("div", {}, heading, textElement(text));
  }
  if (typeof blob === "string") {
    const name = String(uri).split("/").at(-1) || "resource";
    return create("div", {}, heading, binaryElement(blob, mimeType, name));
  }
  return undefined;
}

/**
 * @param {unknown} value
 * @returns {HTMLElement}
 */
function unknownElement(value) {
  return create(
    "div",
    {},
    caption("Content of an unknown kind"),
    textElement(JSON.stringify(value, null, 2)),
  );
}

/**
 * @param {string} server
 * @param {ContentBlock} block
 * @returns {HTMLElement | undefined}
 */
function linkElement(server, { uri, name, title, mimeType, description }) {
  if (typeof uri !== "string") {
    return undefined;
  }
  const contentArea = create("div");

  async function read() {
    /** @type {{ contents?: ResourceContents[] }} */
    const { contents } = await api("calls/resource", { server, uri });
    if (!Array.isArray(contents) || contents.length === 0) {
      throw new Failure("The server sent no content for it.");
    }
    const shown = contents.map(
      (content) => resourceElement(content) ?? unknownElement(content),
    );
    setChildren(contentArea, ...shown);
  }

  const isWebPage = /^https?:\/\//i.test(uri);
  const options = { name: `Read ${uri}`, errorArea: contentArea };
  return create(
    "div",
    {},
    caption("Link to a resource", title ?? name, mimeType, description),
    create("p", { class: "mono" }, isWebPage ? externalLink(uri, uri) : uri),
    buttonRow(button("Read", read, options)),
    contentArea,
  );
}

/**
 * @param {string} server
 * @param {ContentBlock | null} block
 * @returns {HTMLElement | undefined} Nothing if the block is unknown or malformed.
 */
function knownElement(server, block) {
  switch (block?.type) {
    case "text":
      return typeof block.text === "string"
        ? textElement(block.text)
        : undefined;
    case "image":
      return mediaElement("Image", block);
    case "audio":
      return mediaElement("Audio", block);
    case "resource":
      return resourceElement(block.resource);
    case "resource_link":
      return linkElement(server, block);
    default:
      return undefined;
  }
}

/**
 * @param {string} server The server that a link is read from.
 * @param {ContentBlock | null} block
 * @returns {HTMLElement}
 */
export function blockElement(server, block) {
  const content = knownElement(server, block) ?? unknownElement(block);
  return create("div", { class: "block" }, content);
}
