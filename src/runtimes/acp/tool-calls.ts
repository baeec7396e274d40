import type { RequestPermissionResponse } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { LIMITS } from "../../base/limits.ts";
import { clipMiddle } from "../../base/wording.ts";
import { type CallOutcome, partId, tooManyCalls, type Verdict } from "../external/calls.ts";
import type { Turn } from "../external/driver.ts";
import type { Dialect } from "./dialect.ts";
import type { Message, ToolCall } from "./messages.ts";

const NOT_ONCE = "Not run: the agent offered no way to allow this call alone.";
const LABEL_LENGTH = 300;

const exited = z.object({ exitCode: z.number().int() });

interface OpenCall {
  /** All that the agent has said of it. */
  call: ToolCall;
  hasStarted: boolean;
  question?: "open" | "allowed" | "rejected";
}

/** Follows each call from its first mention to its end, and puts it to the gate. */
export class ToolCalls {
  readonly #open = new Map<string, OpenCall>();
  #denials: string[] = [];

  constructor(
    private readonly turn: Turn,
    private readonly dialect: Dialect,
  ) {}

  /** An "always" option is never chosen: the agent would stop asking. */
  async permit({ toolCall, options }: Message<"permission request">): Promise<RequestPermissionResponse> {
    const open = this.#merge(toolCall);
    const { call } = open;
    const optionFor = (kind: string) => options.find((option) => option.kind === kind);
    open.question = "open";
    const verdict = await this.#judge(call, optionFor("allow_once") ? undefined : NOT_ONCE);
    open.question = verdict.allowed ? "allowed" : "rejected";
    if (!verdict.allowed) this.#denials.push(`- ${labelOf(call)}: ${verdict.message}`);
    const option = optionFor(verdict.allowed ? "allow_once" : "reject_once");
    return {
      outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" },
    };
  }

  async update(update: ToolCall, { isNew }: { isNew: boolean }): Promise<void> {
    const id = update.toolCallId;
    // Some agents go on describing a call that has ended.
    if (!isNew && !this.#open.has(id) && this.turn.calls.has(id)) return;
    const open = this.#merge(update);
    if (update.status !== "completed" && update.status !== "failed") return;
    this.#open.delete(id);
    const output = outputOf(update) || outputOf(open.call);
    const exitCode = exited.safeParse(update.rawOutput).data?.exitCode;
    await this.#settle(open, { ok: update.status === "completed", output, exitCode });
  }

  /** Call when the agent has answered a prompt. Returns what it must be told of the calls that were denied. */
  async endPrompt(): Promise<string[]> {
    const unfinished = [...this.#open.values()].filter(({ hasStarted, question }) => hasStarted && !question);
    this.#open.clear();
    for (const { call } of unfinished)
      await this.#observe(call, { ok: false, output: "It reported no result." });
    return this.#denials.splice(0);
  }

  #merge(update: ToolCall): OpenCall {
    const open = this.#open.get(update.toolCallId) ?? { call: update, hasStarted: false };
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    open.call = { ...open.call, ...Object.fromEntries(given) };
    open.hasStarted ||= update.status === "in_progress";
    this.#open.set(update.toolCallId, open);
    if (this.#open.size > LIMITS.agentOpenCalls) throw tooManyCalls();
    return open;
  }

  #judge(call: ToolCall, obstacle: string | undefined): Promise<Verdict> {
    const { calls, problem = obstacle } = this.dialect.translate(call);
    if (problem) return this.turn.calls.refuse(call.toolCallId, calls[0].name, calls[0].input, problem);
    return this.turn.calls.admit(call.toolCallId, ...calls);
  }

  async #settle({ call, hasStarted, question }: OpenCall, outcome: CallOutcome): Promise<void> {
    if (question === "allowed" || (question && !outcome.ok))
      return this.turn.calls.finish(call.toolCallId, outcome);
    // Agents fail a call that is invalid before they show its arguments, and give up those after a rejected one.
    const mayBeUnrun = !hasArguments(call) || this.#denials.length > 0;
    if (outcome.ok || hasStarted || !mayBeUnrun) return this.#observe(call, outcome);
    const [{ name, input }] = this.dialect.translate(call).calls;
    this.turn.speech.end();
    await this.turn.calls.refuse(call.toolCallId, name, input, outcome.output);
  }

  async #observe(call: ToolCall, outcome: CallOutcome): Promise<void> {
    // Plans and to-do lists touch nothing.
    if (call.kind === "think") return;
    this.turn.speech.end();
    for (const [index, each] of this.dialect.translate(call).calls.entries()) {
      await this.turn.calls.observe(partId(call.toolCallId, index), each, outcome);
    }
  }
}

function hasArguments({ rawInput }: ToolCall): boolean {
  return Object.keys(rawInput ?? {}).length > 0;
}

function labelOf({ title, kind, toolCallId }: ToolCall): string {
  return JSON.stringify(clipMiddle(title ?? kind ?? toolCallId, LABEL_LENGTH));
}

function outputOf({ content, rawOutput }: ToolCall): string {
  const texts = (content ?? []).flatMap((item) => item.content?.text ?? []);
  if (texts.length > 0 || rawOutput === undefined || rawOutput === null) return texts.join("\n");
  if (typeof rawOutput === "string") return rawOutput;
  // A diff's raw output is the whole file, twice.
  return content?.some(({ type }) => type === "diff") ? "" : JSON.stringify(rawOutput);
}
