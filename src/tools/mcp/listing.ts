import { setImmediate as breathe } from "node:timers/promises";
import * as z from "zod";
import type { McpServerDefinition } from "../../agents/mcp-servers.ts";
import { errorMessage } from "../../base/errors.ts";
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { excessIn } from "../../base/json-bounds.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Redactor } from "../../base/redactor.ts";
import { clipMiddle } from "../../base/wording.ts";
import { matchesWildcard } from "../../policy/wildcards.ts";
import { declaredInput } from "../json-schema.ts";
import type { Connection } from "./connection.ts";
import { matchesAny } from "./names.ts";

type ListedTool = ReturnType<typeof declaredInput> & { name: string; description: string };

/** What a server offers of all that its allow list admits. It holds no known secret. */
export interface Listing {
  tools: ListedTool[];
  instructions: string | undefined;
  /** Each ends a sentence about the server. */
  problems: string[];
}

const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });
const toolSchema = z.object({
  name: z.string().min(1).max(256),
  description: z.string().catch(""),
  inputSchema: z.unknown().optional(),
});
type Declared = z.infer<typeof toolSchema>;

export async function readListing(
  connection: Connection,
  { instructions, hasTools }: { instructions: string | undefined; hasTools: boolean },
  definition: McpServerDefinition,
  redactor: Redactor,
): Promise<Listing> {
  const problems: string[] = [];
  const declared = hasTools ? await declaredTools(connection, definition.tools ?? ["*"], problems) : [];
  const brief = (text: string) => clipMiddle(redactor.text(text).trim(), LIMITS.mcpTextCharacters);
  const tools: ListedTool[] = [];
  const deadline = Date.now() + LIMITS.mcpSchemasSeconds * 1000;
  for (const { name, description, inputSchema } of declared) {
    try {
      if (redactor.text(name) !== name) throw new Error("its name holds a secret");
      if (Date.now() > deadline) throw new Error("the schemas before it took too long to read");
      tools.push({ name, description: brief(description), ...inputOf(inputSchema ?? {}, redactor) });
    } catch (error) {
      problems.push(brief(`has a tool ${name} that cannot be offered: ${errorMessage(error)}`));
    }
    await breathe();
  }
  for (const pattern of definition.tools ?? []) {
    if (declared.some(({ name }) => matchesWildcard(pattern, name))) continue;
    problems.push(`has no tool that matches "${pattern}"`);
  }
  if (declared.length === 0 && !definition.tools) problems.push("has no tools");
  return { tools, instructions: instructions && brief(instructions), problems };
}

async function declaredTools(connection: Connection, allowed: readonly string[], problems: string[]) {
  const found = new Map<string, Declared>();
  let cursor: string | undefined;
  for (let pages = 0; pages < LIMITS.mcpListPages; pages++) {
    const page = await connection.request("tools/list", { cursor }, pageSchema);
    for (const each of page.tools) {
      const tool = toolSchema.safeParse(each).data;
      if (tool && matchesAny(allowed, tool.name) && !found.has(tool.name)) found.set(tool.name, tool);
    }
    cursor = page.nextCursor || undefined;
    if (cursor === undefined || found.size > LIMITS.mcpTools) break;
  }
  if (found.size > LIMITS.mcpTools) {
    problems.push(`has over ${LIMITS.mcpTools} tools, and the rest are left out. Choose some under tools`);
  } else if (cursor !== undefined) {
    problems.push(`lists its tools on over ${LIMITS.mcpListPages} pages, and the rest are left out`);
  }
  return [...found.values()].slice(0, LIMITS.mcpTools);
}

/** Servers name old drafts, and write patterns that RE2 lacks. They check their input too, so those are let go. */
function inputOf(declared: unknown, redactor: Redactor) {
  if (!isJsonObject(declared)) throw new Error("its schema is not an object");
  const { $schema: _, ...schema } = redactor.value(declared);
  const text = JSON.stringify(schema);
  const excess = excessIn(text, { depthMax: LIMITS.requestDepth, valuesMax: LIMITS.requestValues });
  if (excess) throw new Error(excess);
  try {
    return declaredInput(schema);
  } catch {
    const isPattern = (key: string, value: unknown) => key === "pattern" && typeof value === "string";
    const looser: JsonObject = JSON.parse(text, (key, value) => (isPattern(key, value) ? undefined : value));
    return declaredInput(looser);
  }
}
