import { type Fields, fieldsOf, isFields, itemsOf } from "../../models/fields.ts";
import type { Protocol } from "../../models/protocols.ts";
import { hasAddress, isMedia, mapBlocks } from "./blocks.ts";
import { BARRED_FIELDS, isPlainField } from "./plain-fields.ts";
import { kindOfTool, typeOfTool } from "./tool-kinds.ts";
import { typeOf } from "./type-of.ts";

const CONTENT_FIELDS = ["messages", "input", "system", "instructions"];
/** The others cost more than the listed price. */
const PLAIN_TIERS: unknown[] = ["auto", "default", "flex", "standard_only", null, undefined];
const PLAIN_CHOICES = ["auto", "any", "none", "tool", "allowed_tools"];
/** Some servers match names without case, so `Model` could stand in for the field that was judged. */
const FIELD_NAME = /^[a-z][a-z\d_]*$/;

/** Takes out of a request, in place, all that would act at the provider without a grant, or be billed unreserved. */
export class Screen {
  /** By the names that `models.provider_tools` would grant them under. */
  readonly ungranted = new Set<string>();
  /** What no grant would let through. */
  readonly barred = new Set<string>();
  /** What was let through adds this much to the input, unseen. */
  readonly kept = { builtInTools: 0, providerTools: 0 };
  readonly #removedNames = new Set<unknown>();

  constructor(
    private readonly protocol: Protocol,
    private readonly isGranted: (name: string) => boolean,
  ) {}

  apply(body: Fields): this {
    this.#screenFields(body);
    this.#screenSettings(body);
    for (const name of CONTENT_FIELDS) {
      if (name in body) body[name] = mapBlocks(body[name], (block) => this.#screenBlock(block));
    }
    this.#screenOffer(body);
    return this;
  }

  #passes(name: string, isBarred = false): boolean {
    const passes = !isBarred && this.isGranted(name);
    if (passes) this.kept.providerTools++;
    else (isBarred ? this.barred : this.ungranted).add(name);
    return passes;
  }

  #screenFields(body: Fields): void {
    for (const [name, value] of Object.entries(body)) {
      if (isPlainField(this.protocol, name)) continue;
      const isUnset = value === null || value === false;
      if (isUnset || !this.#passes(name, BARRED_FIELDS.has(name) || !FIELD_NAME.test(name)))
        delete body[name];
    }
  }

  #screenSettings(body: Fields): void {
    if (!PLAIN_TIERS.includes(body.service_tier)) {
      delete body.service_tier;
      this.barred.add("service_tier");
    }
    const { reasoning, context_management } = body;
    if (isFields(reasoning) && (reasoning.mode ?? "standard") !== "standard") {
      delete reasoning.mode;
      this.barred.add("reasoning.mode");
    }
    if (isFields(context_management)) {
      // Compaction at the provider is a second reply within the call.
      context_management.edits = itemsOf(context_management.edits).filter(
        (edit) => typeOf(edit).startsWith("clear_") || this.#passes(typeOf(edit) || "unknown", true),
      );
    }
  }

  #screenBlock(block: Fields): Fields {
    // Codex offers its tools in an item, and Claude may be given one in the middle of a conversation.
    if (Array.isArray(block.tools)) block.tools = this.#screenTools(block.tools);
    const { definition } = fieldsOf(block.tool);
    if (definition !== undefined && this.#screenTools([definition]).length === 0) return this.#note("A tool");
    const isFetched = isMedia(block) && hasAddress(block);
    return isFetched && !this.#passes("url") ? this.#note("An attachment given by its URL") : block;
  }

  #note(what: string): Fields {
    return {
      type: this.protocol === "responses" ? "input_text" : "text",
      text: `[${what} was removed by policy.]`,
    };
  }

  #screenTools(tools: unknown[]): Fields[] {
    return tools.filter(isFields).filter((tool) => {
      const kind = kindOfTool(this.protocol, tool);
      if (kind === "built_in") this.kept.builtInTools++;
      if (kind === "provider" || kind === "barred") {
        const passes = this.#passes(typeOfTool(this.protocol, tool), kind === "barred");
        if (!passes && tool.name) this.#removedNames.add(tool.name);
        return passes;
      }
      if (!Array.isArray(tool.tools) || tool.tools.length === 0) return true;
      const members = this.#screenTools(tool.tools);
      tool.tools = members;
      return members.length > 0;
    });
  }

  /** A provider refuses an empty list of tools, and the choice of one that is not there. */
  #screenOffer(body: Fields): void {
    const offered = itemsOf(body.tools);
    if (offered.length > 0) body.tools = this.#screenTools(offered);
    if (offered.length > 0 && itemsOf(body.tools).length === 0) {
      for (const name of ["tools", "tool_choice", "parallel_tool_calls"]) delete body[name];
    }
    if (isFields(body.tool_choice) && !this.#screenChoice(body.tool_choice)) delete body.tool_choice;
  }

  #screenChoice(choice: Fields): boolean {
    if (!PLAIN_CHOICES.includes(typeOf(choice))) return this.#screenTools([choice]).length > 0;
    if (!Array.isArray(choice.tools)) return !this.#removedNames.has(choice.name);
    const allowed = this.#screenTools(choice.tools);
    choice.tools = allowed;
    return allowed.length > 0;
  }
}
