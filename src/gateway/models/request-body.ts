import * as z from "zod";
import { LIMITS } from "../../base/limits.ts";
import { type Fields, parseJson } from "../../models/fields.ts";
import { PROTOCOLS, type Protocol } from "../../models/protocols.ts";
import { BadRequest } from "./errors.ts";

const { gatewayRequestDepth, gatewayRequestValues } = LIMITS;

/** It may become a part of a URL and of the log. */
const MODEL_NAME = /^(?!.*\.\.)[\w@~][\w.:@/+=~[\]-]{0,255}$/;

const cap = z.int().positive().nullish();
const objects = z.array(z.object({}));

/** Only what the gateway relies on. The provider judges the rest. */
const common = z.object({
  model: z.string().regex(MODEL_NAME, "is not a model's name"),
  stream: z.boolean().nullish(),
  tools: objects.nullish(),
  n: z.literal(1, "must be 1, since one reply is reserved for each call").nullish(),
});

const SCHEMAS = {
  messages: common.extend({ messages: objects, max_tokens: cap }),
  responses: common.extend({ input: z.union([z.string(), objects]).nullish(), max_output_tokens: cap }),
  chat: common.extend({
    messages: objects,
    max_tokens: cap,
    max_completion_tokens: cap,
  }),
};

export function parseBody(protocol: Protocol, text: string): Fields {
  const malformed = (problem: string) =>
    new BadRequest(400, problem, `Send a request of the ${PROTOCOLS[protocol]} API.`);
  const excess = excessIn(text);
  if (excess) throw malformed(excess);
  const body = parseJson(text);
  if (body === undefined) throw malformed("it is not JSON");
  const issue = SCHEMAS[protocol].safeParse(body).error?.issues[0];
  if (issue) throw malformed(`${issue.path.join(".") || "body"}: ${issue.message}`);
  return body as Fields;
}

/** Checked before parsing, since a few megabytes of brackets would take a gigabyte once parsed. */
function excessIn(text: string): string | undefined {
  const marks = /["[\]{},]/g;
  let [depth, values] = [0, 0];
  while (marks.test(text)) {
    const mark = text[marks.lastIndex - 1];
    if (mark === '"') marks.lastIndex = endOfString(text, marks.lastIndex);
    else if (mark === "]" || mark === "}") depth--;
    else if (++values > gatewayRequestValues) return `it has over ${gatewayRequestValues} values`;
    else if (mark !== "," && ++depth > gatewayRequestDepth)
      return `it is nested over ${gatewayRequestDepth} deep`;
  }
  return undefined;
}

function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}
