import type { Account } from "../budget/account.ts";
import type { Demand } from "../budget/fit.ts";
import type { Answer, EventOf } from "../events/schema.ts";
import type { Frame } from "../frames/schema.ts";
import type { Destination } from "../policy/network/rules.ts";
import type { ToolCall } from "../policy/tool-rules.ts";

// An action is one effect. The decision, the card, the log entry and the execution all come from that same object.

export interface ModelAction {
  readonly kind: "model";
  readonly callId: string;
  readonly model: string;
  /** The names that led to the model. */
  readonly aliases: readonly string[];
  /** A `count` of tokens is free, and no step. */
  readonly purpose: EventOf<"model_call">["purpose"];
  readonly demand: Demand;
  /** Ends a wait for room in a budget, when nobody wants the reply any longer. */
  readonly signal?: AbortSignal;
  /** The workflow's `model` step that makes it, with the accounts of that step's ceilings. */
  readonly step?: { path: string; accounts: readonly Account[]; hasBegun: boolean };
}

export interface ToolAction<Input = unknown> {
  readonly kind: "tool";
  readonly callId: string;
  readonly name: string;
  /**
   * `reads` may run side by side; `edits` exists only to change files; `connects` reads from a host; `runs` may do
   * anything in the sandbox; `acts` may change things elsewhere, which no sandbox prevents and no review takes back.
   */
  readonly effect: "reads" | "edits" | "connects" | "runs" | "acts";
  readonly input: Input;
  readonly summary: string;
  /** The file that the call names, if it names one. */
  readonly path?: string;
  /** It reads on the host, where no sandbox hides anything, so a person must agree. */
  readonly isOnHost?: boolean;
  /** What a shell call will run. */
  readonly command?: ToolCall["command"];
  /** The host that the call names, if it names one. */
  readonly destination?: Destination;
  /** What the call shows a person. It runs once they have closed it, and is then given their `answer`. */
  readonly frame?: Frame;
  readonly answer?: Answer;
  /** Set if an earlier turn held this call: the folder that it was made in. */
  readonly heldIn?: string;
  /** Another agent's call, which cannot be held: it is denied for now, and the agent makes it again. */
  readonly byRetry?: true;
  /** That agent runs it too, so its model has the result before Paddock does. */
  readonly isReported?: true;
}

/** A transfer between a prefix of the bucket and an agent's copy of it. */
export interface FolderAction
  extends Pick<EventOf<"folder_call">, "name" | "prefix" | "purpose" | "written" | "removed"> {
  readonly kind: "folder";
  readonly callId: string;
}

export interface ConnectionAction {
  readonly kind: "connection";
  readonly callId: string;
  readonly destination: Destination;
  readonly via: EventOf<"connection">["via"];
  /** The method and URL, where Paddock can read them. */
  readonly request?: string;
  /** The name of the secret that is added to that request. */
  readonly credential?: string;
}
