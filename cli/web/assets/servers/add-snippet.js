// Adding the servers of a README's snippet.
/** @import { AddMethod } from "../types.js" */
import { create } from "../dom.js";
import { folded, labelled, textArea, textInput } from "../fields.js";

const EXAMPLE = '{"mcpServers": {"memory": {"command": "npx", "args": […]}}}';

/** @returns {AddMethod} */
export function snippetMethod() {
  const text = textArea({ rows: "8", required: true, placeholder: EXAMPLE });
  const name = textInput();
  const variables = textArea({ rows: "2", placeholder: "YOUR_KEY=…" });
  const headers = textArea({ rows: "2" });
  const element = create(
    "div",
    {},
    labelled("Snippet, in any client's JSON or TOML", text),
    labelled("Values for its placeholders, as in a .env file", variables),
    folded(
      "More settings",
      labelled("Name, in place of the snippet's", name),
      labelled("Headers, one a line", headers),
    ),
  );

  function request() {
    const body = {
      text: text.value,
      name: name.value,
      variables: variables.value,
      headers: headers.value,
    };
    return { path: "add/snippet", body };
  }

  return { element, request };
}
