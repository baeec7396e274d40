import * as z from "zod";
import { errorMessage } from "../base/errors.ts";
import { isJsonObject } from "../base/json.ts";
import { clipMiddle, suggest } from "../base/wording.ts";
import type { ToolCallPart } from "../events/schema.ts";
import type { ToolAction } from "../gate/action.ts";
import type { Gate, ToolResult } from "../gate/gate.ts";
import type { ToolDescription } from "../models/model.ts";
import { GuestError } from "../sandbox/sandbox.ts";
import { type Tool, type ToolContext, ToolError } from "./tool.ts";
import { TOOLS } from "./tools.ts";

/** Room for a tool's own closing note beyond the limit that it was given. */
const NOTE_ALLOWANCE = 4096;

const FILE_FAULTS: Record<string, string> = {
  ENOENT: "does not exist. Use glob to find the right path",
  EISDIR: "is a folder. Use glob to list it",
  ENOTDIR: "has a file where a folder should be",
  EACCES: "may not be accessed",
  EROFS: "is read-only in this sandbox",
  ENOSPC: "cannot be written: the disk is full",
};

export type Call = ToolCallPart & Pick<ToolAction, "heldIn" | "byRetry">;

type Lend = (use: (context: ToolContext) => Promise<ToolResult>) => Promise<ToolResult>;

/** The tools of one turn. Every call goes through the gate, even one that is malformed or names no tool. */
export class Toolbox {
  readonly descriptions: ToolDescription[];
  readonly #tools: Map<string, Tool>;

  constructor(
    private readonly gate: Gate,
    tools: readonly Tool[] = TOOLS,
  ) {
    this.#tools = new Map(tools.map((tool) => [tool.name, tool]));
    this.descriptions = tools.filter(({ name, effect }) => gate.permits(name, effect)).map(descriptionOf);
  }

  onlyReads(call: ToolCallPart): boolean {
    const tool = this.#tools.get(call.name);
    if (tool?.effect !== "reads") return false;
    const parsed = parseArguments(tool, call.arguments);
    return !parsed.success || (tool.describe(parsed.input).effect ?? "reads") === "reads";
  }

  run(call: Call, context: ToolContext): Promise<ToolResult | undefined> {
    return this.runLazily(call, (use) => use(context));
  }

  /** Only a call that is admitted is lent a sandbox. */
  runLazily(call: Call, lend: Lend): Promise<ToolResult | undefined> {
    const tool = this.#tools.get(call.name);
    if (!tool) return this.refuse(call, noSuchTool(call.name, this.descriptions));
    const parsed = parseArguments(tool, call.arguments);
    if (!parsed.success) return this.refuse(call, parsed.problem);
    const { input } = parsed;
    const action: ToolAction = { ...baseAction(call), effect: tool.effect, input, ...tool.describe(input) };
    return this.gate.perform(action, (admitted, answer) =>
      lend(async (context) => {
        const result = await tool
          .run(admitted, context, { ...action, answer })
          .catch((error) => asResult(error, action));
        // Whatever the guest sent, it cannot flood the context.
        return { ...result, output: clipMiddle(result.output, context.outputBytesMax + NOTE_ALLOWANCE) };
      }),
    );
  }

  /** Answers a call that cannot run with what the model should do differently. */
  refuse(call: ToolCallPart, problem: string): Promise<ToolResult> {
    const action: ToolAction = { ...baseAction(call), effect: "reads", input: call.arguments, summary: "" };
    return this.gate.refuse(action, failed(problem));
  }
}

export function noSuchTool(name: string, offered: ReadonlyArray<{ name: string }>): string {
  const names = offered.map((tool) => tool.name);
  return `There is no tool named "${name}". ${suggest(name, names)}`;
}

function baseAction({ call_id, name, heldIn, byRetry }: Call) {
  return { kind: "tool" as const, callId: call_id, name, heldIn, byRetry };
}

const described = new WeakMap<Tool, ToolDescription>();

function descriptionOf(tool: Tool): ToolDescription {
  const description = described.get(tool) ?? describeTool(tool);
  described.set(tool, description);
  return description;
}

function describeTool({ name, description, schema, inputSchema: declared }: Tool): ToolDescription {
  if (declared) return { name, description, inputSchema: declared };
  const { $schema: _, ...inputSchema } = z.toJSONSchema(schema, {
    target: "draft-7",
    override({ jsonSchema }) {
      // Bounds that no sensible call comes near would only cost tokens.
      delete jsonSchema.minLength;
      delete jsonSchema.maxLength;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return { name, description, inputSchema };
}

export function parseArguments(
  tool: Tool,
  json: string,
): { success: true; input: unknown } | { success: false; problem: string; fields?: unknown[] } {
  let value: unknown;
  try {
    value = JSON.parse(json.trim() || "{}");
  } catch (error) {
    return {
      success: false,
      problem: `The arguments are not valid JSON. Call ${tool.name} again. The parser said: ${errorMessage(error)}`,
    };
  }
  // Models that must fill in every field send null, or an empty path or glob, for the optional ones.
  if (!tool.inputSchema && isJsonObject(value)) {
    value = Object.fromEntries(Object.entries(value).filter(([name, field]) => !isLeftBlank(name, field)));
  }
  const result = tool.schema.safeParse(value);
  if (result.success) return { success: true, input: result.data };
  const problems = result.error.issues.map(({ path, message }) => [...path, message].map(String).join(": "));
  return {
    success: false,
    problem: `Invalid arguments for ${tool.name}: ${problems.join("; ")}. Correct them and call it again.`,
    fields: result.error.issues.map(({ path }) => path[0]),
  };
}

function isLeftBlank(name: string, field: unknown): boolean {
  return field === null || (field === "" && (name === "path" || name === "glob"));
}

function failed(message: string): ToolResult {
  const output = clipMiddle(message, NOTE_ALLOWANCE);
  return { outcome: "failed", output, summary: output.split(/\. |\n/, 1)[0] ?? "" };
}

function asResult(error: unknown, { path }: ToolAction): ToolResult {
  if (error instanceof ToolError) return failed(error.message);
  if (!(error instanceof GuestError)) throw error;
  const fault = Object.hasOwn(FILE_FAULTS, error.code) && FILE_FAULTS[error.code];
  return failed(path && fault ? `${path} ${fault}.` : error.message);
}
