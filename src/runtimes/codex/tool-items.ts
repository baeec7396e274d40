import { clipMiddle } from "../../base/wording.ts";
import { type Calls, partId, type Verdict } from "../external/calls.ts";
import type { AppServer } from "./app-server.ts";
import { approval, type CallItem, type Change, commandApproval } from "./messages.ts";
import { callsOf, outcomeOf, patchCalls, shellCall } from "./native-calls.ts";

const QUOTED_LENGTH = 200;
const STILL_RUNNING = { ok: true, output: "It was running when Codex reported it." };

/** Takes Codex's commands and patches through the gate. */
export class ToolItems {
  /** The question about a patch names only its item, which came just before. */
  readonly #patches = new Map<string, Change[]>();

  constructor(
    private readonly server: AppServer,
    private readonly calls: Calls,
  ) {}

  started(item: CallItem): void {
    if (item.type === "fileChange") this.#patches.set(item.id, item.changes);
    // A command may never end, so one that skipped the question is judged at once.
    const isUnasked = item.type === "commandExecution" && item.processId && !this.calls.has(item.id);
    if (isUnasked) void this.calls.observe(item.id, shellCall(item), STILL_RUNNING);
  }

  completed(item: CallItem): void {
    this.#patches.delete(item.id);
    if (this.calls.has(item.id)) this.calls.finish(item.id, outcomeOf(item));
    else if (!("status" in item && item.status === "declined")) {
      for (const [index, call] of callsOf(item).entries()) {
        void this.calls.observe(partId(item.id, index), call, outcomeOf(item));
      }
    }
  }

  /** The question holds the very command. In the item, Codex blanks out whatever looks like a key. */
  async aboutCommand(params: unknown): Promise<object> {
    const asked = this.server.parse(commandApproval, params, "question about a command");
    const { threadId, itemId, kind, command } = asked;
    const call = shellCall(asked);
    const verdict = await (kind === "command"
      ? this.calls.admit(itemId, call)
      : this.calls.refuse(
          `${itemId}.${kind}`,
          kind,
          { command },
          "Not run: Paddock cannot judge this call.",
        ));
    return this.#decision(threadId, verdict, `the command ${quoted(String(call.input.command))}`);
  }

  async aboutPatch(params: unknown): Promise<object> {
    const { threadId, itemId } = this.server.parse(approval, params, "question about a patch");
    const changes = this.#patches.get(itemId) ?? [];
    this.#patches.delete(itemId);
    const [first, ...rest] = patchCalls(changes);
    const verdict = await (first
      ? this.calls.admit(itemId, first, ...rest)
      : this.calls.refuse(itemId, "apply_patch", {}, "Not run: the patch names no file."));
    const paths = changes.map(({ path }) => path).join(", ");
    return this.#decision(threadId, verdict, `the whole patch to ${quoted(paths)}`);
  }

  /** A decline has no room for a reason, so that goes into the conversation first. */
  async #decision(threadId: string, verdict: Verdict, what: string): Promise<object> {
    if (verdict.allowed) return { decision: "accept" };
    const text = `Paddock rejected ${what}. ${verdict.message}`;
    const items = [{ type: "message", role: "developer", content: [{ type: "input_text", text }] }];
    await this.server.attempt("thread/inject_items", { threadId, items });
    return { decision: "decline" };
  }
}

function quoted(text: string): string {
  return JSON.stringify(clipMiddle(text, QUOTED_LENGTH));
}
