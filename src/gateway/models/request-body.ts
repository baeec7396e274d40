import * as z from "zod";
import { type Fields, parseJson, whyUnparsed } from "../../models/fields.ts";
import { MODEL_NAME } from "../../models/model.ts";
import { PROTOCOLS, type Protocol } from "../../models/protocols.ts";
import { BadRequest } from "./errors.ts";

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
  const body = parseJson(text);
  if (body === undefined) throw malformed(whyUnparsed(text));
  const issue = SCHEMAS[protocol].safeParse(body).error?.issues[0];
  if (issue) throw malformed(`${issue.path.join(".") || "body"}: ${issue.message}`);
  return body as Fields;
}
