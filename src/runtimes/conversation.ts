import { ATTACH_CALL, type Task } from "../events/chat-events.ts";
import { nameOfHook } from "../events/hook-events.ts";
import { PROPOSAL_CALL } from "../events/proposal-events.ts";
import type { EarlierMessage, EventBody, EventOf, Usage } from "../events/schema.ts";
import type { Counted, Message } from "../models/model.ts";
import {
  estimateMessage,
  estimateParts,
  estimateText,
  sum,
  TOKENS_PER_IMAGE,
} from "../models/token-estimate.ts";
import type { Call } from "../tools/toolbox.ts";
import { Album } from "./album.ts";
import { callNote, childNote, connectionNote, frameNote, INTERACTIVE_NOTE, reviewNote } from "./notes.ts";

const NOT_RUN = { text: "Not run: the turn was stopped first.", isError: true };

/** What the model is shown, as a projection of the session's events. A live turn and a resumed one build it alike. */
export class Conversation {
  messages: Message[] = [];
  readonly album = new Album();
  tasks: readonly Task[] = [];
  /** What the user last asked for, which compaction keeps word for word. */
  latestPrompt = "";
  /** The provider's count at the last reply, plus an estimate of what has been added since. */
  tokens = 0;
  counted: Counted | undefined;
  /** What another agent has of this conversation: its own name for it, and how many messages it was given. */
  thread: { id: string | undefined; heard: number } | undefined;
  /** A person has since used that agent's own interface, where Paddock learns no name. */
  wasOpened = false;
  /** What that will be once the agent shows that it has the prompt. One that is stopped sooner must be told again. */
  #offered: Conversation["thread"];
  #runtime: string | undefined;
  #lastUsage: Usage | undefined;
  /** The folder of each, by call id. */
  readonly #held = new Map<string, string>();
  /** The input of each `delegate` call under way, by call id. */
  readonly #delegated = new Map<string, unknown>();
  #isWaiting = false;
  /** The API has no way to resume a turn, so what a turn leaves undone is dropped, unless it waits. */
  #isOfApi = false;

  /** The calls of the last reply that were held for an answer, and have not been taken up since. */
  get heldCalls(): Call[] {
    const calls = this.#lastReply()?.parts.filter((part) => part.type === "tool_call") ?? [];
    return calls.flatMap((call) => {
      const heldIn = this.#held.get(call.call_id);
      return heldIn === undefined ? [] : [{ ...call, heldIn }];
    });
  }

  /** Whether a turn ended to wait for an answer, and none since has got as far as a call. */
  get isWaiting(): boolean {
    return this.#isWaiting;
  }

  apply(event: EventBody): void {
    if (isOfProposal(event)) return;
    if (this.#offered && isSignOfWork(event)) {
      [this.thread, this.#offered] = [this.#offered, undefined];
      this.wasOpened = false;
    }
    switch (event.type) {
      case "turn_started":
        this.#offered = undefined;
        if (event.runtime !== this.#runtime) this.thread = undefined;
        this.wasOpened = event.interactive || (this.wasOpened && event.runtime === this.#runtime);
        this.#runtime = event.runtime;
        if (event.prompt !== "") this.#addPrompt(event.prompt);
        if (event.interactive) this.#note(INTERACTIVE_NOTE);
        break;
      case "turn_accepted":
        this.#isOfApi = true;
        break;
      case "history":
        for (const message of event.messages) this.#addEarlier(message);
        break;
      case "thread":
        this.#offered = { id: event.id, heard: this.messages.length };
        if (event.id === undefined && this.thread) this.thread.id = undefined;
        break;
      case "result":
        if (event.status === "waiting") this.#isWaiting = true;
        if (event.status === "completed") this.#isWaiting = false;
        if (event.status === "cancelled" || (this.#isOfApi && event.status !== "waiting")) this.#dropHeld();
        break;
      case "model_call":
        this.#isWaiting = false;
        break;
      case "model_result":
        this.#lastUsage = event.usage;
        break;
      case "reply":
        this.#addReply(event);
        break;
      case "tool_held":
        this.#held.set(event.call_id, event.folder);
        break;
      case "tool_call":
        this.#isWaiting = false;
        this.#held.delete(event.call_id);
        if (event.name === "delegate") this.#delegated.set(event.call_id, event.input);
        break;
      case "child_finished":
        // Another agent's call cannot be held.
        if (event.status === "waiting" && this.#runtime !== "native")
          this.#note(childNote(this.#delegated.get(event.call_id)));
        break;
      case "tool_result":
        if (event.call_id.startsWith(ATTACH_CALL)) break;
        this.#delegated.delete(event.call_id);
        this.#lastReply()?.outputs.set(event.call_id, {
          text: event.output,
          isError: event.outcome !== "done",
        });
        this.tokens += estimateText(event.output);
        break;
      case "hook_result":
        if (event.moment === "end_of_turn" && event.outcome === "failed") this.#sendBack(event);
        break;
      case "approval_answered":
        if (event.destination) this.#note(connectionNote(event.destination, event.answer));
        if (event.call) this.#note((event.frame ? frameNote : callNote)(event.call, event.answer));
        break;
      case "approval_withdrawn":
        if (event.destination)
          this.#note(`the rule for ${event.destination} has changed. Retry the call that it was denied in`);
        if (event.call) this.#note(`the question about the call "${event.call}" has lapsed. Make it again`);
        break;
      case "compaction":
        this.#compact(event);
        break;
      case "steered":
        this.latestPrompt += `\n\n${event.text}`;
        this.messages.push({ role: "user", text: event.text });
        this.tokens += estimateText(event.text);
        break;
      case "attached":
        this.#attach(event);
        break;
      case "images_refused":
        this.album.refuse(event.model, event.images);
        // Another agent's own record would send them again.
        [this.thread, this.#offered] = [undefined, undefined];
        break;
      case "tasks":
        this.tasks = event.tasks;
        break;
      case "reverted":
      case "applied":
      case "branched":
      case "undone":
      case "discarded":
        this.#note(`the user ${reviewNote(event)}`);
        break;
    }
  }

  #addPrompt(text: string): void {
    // After a turn that broke off, a new prompt takes the place of what it had left to do.
    if (!this.#isWaiting) this.#dropHeld();
    this.latestPrompt = text;
    this.messages.push({ role: "user", text });
    this.tokens += estimateText(text);
  }

  /** It joins the message that named it, since some servers refuse two of the user's in a row. */
  #attach({ path, text, image }: EventOf<"attached">): void {
    const last = this.messages.at(-1);
    if (last?.role !== "user") return;
    const images = image ? [...(last.images ?? []), { ...image, path }] : last.images;
    this.messages.splice(-1, 1, { role: "user", text: `${last.text}\n\n${text}`, images });
    this.tokens += estimateText(text) + (image ? TOKENS_PER_IMAGE : 0);
  }

  #compact({ text, keeps_last }: EventOf<"compaction">): void {
    this.messages = [{ role: "user", text }, ...(keeps_last ? this.messages.slice(-1) : [])];
    this.tokens = sum(this.messages.map(estimateMessage));
    this.counted = undefined;
    this.album.keepOnly(this.messages);
    // Another agent starts afresh, from the summary.
    this.thread = undefined;
    this.wasOpened = false;
  }

  #addEarlier({ role, text }: EarlierMessage): void {
    this.messages.push(
      role === "user"
        ? { role, text }
        : { role, model: "", parts: [{ type: "text", text }], outputs: new Map() },
    );
    this.tokens += estimateText(text);
  }

  #dropHeld(): void {
    for (const callId of this.#held.keys()) this.#lastReply()?.outputs.set(callId, NOT_RUN);
    this.#held.clear();
    this.#isWaiting = false;
  }

  #addReply({ model, parts, preamble }: EventOf<"reply">): void {
    const usage = this.#lastUsage;
    const tokens = usage ? usage.input_tokens + usage.output_tokens : 0;
    // Another agent's reply has no preamble, and what was counted was its request, not this conversation.
    if (preamble !== undefined && usage?.input_tokens && !usage.estimated) {
      this.counted = { model, messages: this.messages.length, tokens, preamble };
    }
    this.messages.push({ role: "assistant", model, parts, outputs: new Map() });
    this.tokens = tokens || this.tokens + estimateParts(parts);
    this.#held.clear();
  }

  #sendBack(hook: EventOf<"hook_result">): void {
    this.#note(
      `the work is not done, since the ${nameOfHook(hook)} ${hook.summary}. Put that right`,
      hook.output,
    );
    this.tokens += estimateText(hook.output);
  }

  #lastReply() {
    return this.messages.findLast((message) => message.role === "assistant");
  }

  #note(text: string, quoted = ""): void {
    this.messages.push({ role: "user", text: `[Note from Paddock: ${text}.]\n${quoted}`.trimEnd() });
  }
}

function isSignOfWork(event: EventBody): boolean {
  if (event.type === "model_call") return event.purpose === "step" && event.decision.verdict === "allow";
  if (event.type === "result") return event.status === "completed";
  return event.type === "reply" || event.type === "tool_call";
}

/** A person made that call, between turns. A model that names such a tool has a call id of its own. */
function isOfProposal(event: EventBody): boolean {
  return "call_id" in event && event.call_id.startsWith(PROPOSAL_CALL);
}
