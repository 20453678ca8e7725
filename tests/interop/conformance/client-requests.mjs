// The requests that the conformance fixture makes of its client.
import { ask, failure, text } from "../lib/fixtures/stdio.mjs";
import { textBlock, userMessages } from "./content.mjs";

const INVALID_PARAMS = -32602;

export const SAMPLING = {
  method: "sampling/createMessage",
  params: {
    messages: userMessages(textBlock("Say something.")),
    maxTokens: 50,
  },
};

export const ROOTS = { method: "roots/list", params: {} };

/** An elicitation of a form with these fields. */
export function form(properties) {
  return {
    method: "elicitation/create",
    params: {
      message: "Fill this in.",
      requestedSchema: { type: "object", properties },
    },
  };
}

/** An elicitation of a form with one field. */
export function field(name, type = "string") {
  return form({ [name]: { type } });
}

/** A tool that sends the request to the client, and returns the response. */
export function askingTool({ method, params }) {
  return async () => {
    const response = await ask(method, params);
    return text(JSON.stringify(response));
  };
}

/** The round that a `requestState` names. The first request has no state. */
function roundOf(requestState) {
  if (requestState === undefined) {
    return 0;
  }
  const match = /^round-(\d)$/.exec(requestState);
  if (!match) {
    throw failure(INVALID_PARAMS, "The state was tampered with.");
  }
  return Number(match[1]);
}

function echoResponses(inputResponses) {
  return text(`state-ok ${JSON.stringify(inputResponses)}`);
}

/**
 * A handler for the stateless version, which asks with `input_required` results.
 * Each round is an object of requests, and is repeated until all are answered.
 * `finish` makes the final result from the last round's responses.
 */
export function requiringInput(rounds, finish = echoResponses) {
  return ({ requestState, inputResponses }) => {
    const round = roundOf(requestState);
    const isAnswered = Object.keys(rounds[round]).every(
      (key) => inputResponses?.[key]?.constructor === Object,
    );
    const nextRound = isAnswered ? round + 1 : round;
    if (nextRound === rounds.length) {
      return finish(inputResponses);
    }
    return {
      resultType: "input_required",
      inputRequests: rounds[nextRound],
      requestState: `round-${nextRound}`,
    };
  };
}
