// Lets the addon read and write a pair of the host's streams.
/** @import { InputStream, OutputStream } from "../index.js" */
"use strict";

/**
 * @param {InputStream} input
 * @param {OutputStream} output
 */
function useStreams(input, output) {
  // The usual iterator destroys a socket at the end of its input, and the last
  // answers would be lost.
  const chunks =
    input.iterator?.({ destroyOnReturn: false }) ??
    input[Symbol.asyncIterator]();

  // A failed write is reported through its callback. Without a listener, the
  // event would also end the process.
  output.on?.("error", () => {});

  /** @returns {Promise<Buffer | null>} */
  async function read() {
    const { done, value } = await chunks.next();
    return done ? null : Buffer.from(value);
  }

  /**
   * @param {Buffer} bytes
   * @returns {Promise<void>}
   */
  function write(bytes) {
    return new Promise((resolve, reject) => {
      output.write(bytes, (error) => (error ? reject(error) : resolve()));
    });
  }

  function close() {
    output.end();
    input.destroy?.();
  }

  return { read, write, close };
}

module.exports = { useStreams };
