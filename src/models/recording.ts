import { closeSync, constants, ftruncateSync, openSync, readSync, writeSync } from "node:fs";
import * as z from "zod";
import { section } from "../base/config/fields.ts";
import { printableJson } from "../base/control-characters.ts";
import { errorMessage, PaddockError } from "../base/errors.ts";
import type { Redactor } from "../base/redactor.ts";
import { parseJson } from "./fields.ts";
import { type Reply, textOf } from "./model.ts";

const recordedReply = section({
  text: z.string().optional(),
  /** `input` is the arguments; a string stands for arguments that are not valid JSON. */
  tool_calls: z.array(section({ name: z.string(), input: z.unknown().optional() })).optional(),
  finish: z.enum(["stop", "length", "filtered"]).optional(),
});

export const recordingSchema = section({ version: z.literal(1).optional(), replies: z.array(recordedReply) });

export type RecordedReply = z.infer<typeof recordedReply>;

const OPENING = '{"version": 1, "replies": [';
const CLOSING = "\n]}\n";

/** Saves a run's replies. The file is valid JSON after each one, so an interrupted run leaves a usable recording. */
export class Recorder {
  readonly #descriptor: number;
  #end = OPENING.length;

  constructor(
    file: string,
    private readonly redactor: Redactor,
  ) {
    try {
      this.#descriptor = openSync(file, constants.O_RDWR | constants.O_CREAT, 0o600);
    } catch (error) {
      const message = `--record cannot write ${file} (${errorMessage(error)}).`;
      throw new PaddockError(
        "usage",
        message,
        "Name a file in a folder that exists and that you can write to.",
      );
    }
    const start = Buffer.alloc(OPENING.length);
    if (readSync(this.#descriptor, start, 0, start.length, 0) > 0 && String(start) !== OPENING) {
      this.close();
      throw new PaddockError(
        "usage",
        `--record would overwrite ${file}, which it did not make.`,
        "Name another file.",
      );
    }
  }

  add(reply: Reply): void {
    const isFirst = this.#end === OPENING.length;
    if (isFirst) {
      // An earlier recording is kept until there is something to put in its place.
      ftruncateSync(this.#descriptor);
      writeSync(this.#descriptor, OPENING, 0);
    }
    const separator = isFirst ? "" : ",";
    const line = `${separator}\n  ${printableJson(this.redactor.value(toRecorded(reply)))}`;
    writeSync(this.#descriptor, line + CLOSING, this.#end);
    this.#end += Buffer.byteLength(line);
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

function toRecorded(reply: Reply): RecordedReply {
  const { parts, finish } = reply;
  const calls = parts.filter((part) => part.type === "tool_call");
  return {
    text: textOf(reply) || undefined,
    tool_calls:
      calls.length > 0
        ? calls.map((call) => ({ name: call.name, input: parsed(call.arguments) }))
        : undefined,
    finish: finish === "stop" ? undefined : finish,
  };
}

function parsed(json: string): unknown {
  const value = parseJson(json);
  return typeof value === "object" ? value : json;
}
