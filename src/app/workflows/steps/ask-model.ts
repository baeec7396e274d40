import { PaddockError } from "../../../base/errors.ts";
import type { Json } from "../../../base/json.ts";
import { formatBytes, LIMITS } from "../../../base/limits.ts";
import type { EventLog } from "../../../events/event-log.ts";
import type { ModelCaller } from "../../../models/caller.ts";
import { stoppedByFilter } from "../../../models/failures.ts";
import { type Message, type Model, type Reply, textOf } from "../../../models/model.ts";
import type { Effect } from "../../../workflows/interpreter/engine.ts";

type Question = Extract<Effect, { type: "model" }>;

/** Hardly any text has more. Whether a shorter prompt fits is for the provider to say. */
const BYTES_PER_TOKEN_AT_MOST = 6;
const SHORTEN = "Shorten it, or split the work with for_each.";

/** The reply's text, or with a schema its JSON. A reply that does not fit is sent back once. */
export async function askModel(caller: ModelCaller, log: EventLog, question: Question): Promise<Json> {
  const { redactor, sessionId: cacheKey } = log;
  const { schema } = question;
  const { name } = caller.model;
  const ask = async (system: string, messages: Message[]) => {
    const reply = await caller.call({ system, messages, tools: [], cacheKey }, "step");
    return redactor.text(wholeText(reply, name));
  };
  const prompt: Message = { role: "user", text: redactor.text(question.prompt) };
  const system = redactor.text(question.system ?? "");
  await requireFit(caller.model, system, prompt.text);
  if (!schema) return ask(system, [prompt]);

  const { correction, parseReply, schemaInstruction, schemaProblem } = await import("./structured.ts");
  const problem = schemaProblem(schema);
  if (problem) throw failure(`Its schema cannot be used: ${problem}.`, "Correct it, and start a new run.");
  const instructed = `${system}\n\n${schemaInstruction(schema)}`.trimStart();
  const text = await ask(instructed, [prompt]);
  const first = parseReply(schema, text);
  if ("value" in first) return first.value;

  const reply: Message = {
    role: "assistant",
    model: name,
    parts: [{ type: "text", text }],
    outputs: new Map(),
  };
  const complaint: Message = { role: "user", text: redactor.text(correction(first.problem)) };
  const second = parseReply(schema, await ask(instructed, [prompt, reply, complaint]));
  if ("value" in second) return second.value;
  throw failure(
    `${name} was corrected once, to no avail. ${second.problem}`,
    "Simplify the schema, say more in the prompt, or give the step a retry.",
  );
}

async function requireFit(model: Model, system: string, prompt: string): Promise<void> {
  if (prompt.trim() === "") throw failure("Its prompt is empty.", "Skip such a step or item with if.");
  const bytes = Buffer.byteLength(system) + Buffer.byteLength(prompt);
  if (bytes > LIMITS.promptBytes)
    throw failure(`Its prompt is over ${formatBytes(LIMITS.promptBytes)}.`, SHORTEN);
  const { contextTokens, isContextGuessed } = await model.facts();
  if (isContextGuessed || bytes <= contextTokens * BYTES_PER_TOKEN_AT_MOST) return;
  throw failure(
    `Its prompt of ${formatBytes(bytes)} is too long for ${model.name}, which takes ${contextTokens} tokens.`,
    SHORTEN,
  );
}

function wholeText(reply: Reply, model: string): string {
  if (reply.finish === "filtered") throw stoppedByFilter();
  if (reply.finish === "length") {
    const remedy = `Ask for less, or raise max_output_tokens for ${model} in config.yaml.`;
    throw failure(`The reply was cut off at the output limit of ${model}.`, remedy);
  }
  const text = textOf(reply);
  if (text.trim() !== "") return text;
  throw failure(`${model} gave a reply with no text.`, "Reword the prompt, or give the step a retry.");
}

function failure(message: string, remedy: string): PaddockError {
  return new PaddockError("failed", message, remedy);
}
