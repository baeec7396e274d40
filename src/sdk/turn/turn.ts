import type { Api } from "../api.ts";
import { PaddockError } from "../error.ts";
import type { SessionEvent, TurnRecord } from "../generated/shapes.ts";
import {
  type Applied,
  type ApplyOptions,
  type Branch,
  type BranchOptions,
  Changes,
  type Diff,
  type Discarded,
  type DiscardOptions,
  type PullRequest,
  type PullRequestOptions,
} from "../resources/changes.ts";
import { carryOn } from "./carry-on.ts";
import { followChain, type TurnResult } from "./follow.ts";
import { type FollowOptions, type SendOptions, termsOf } from "./options.ts";
import { Tape } from "./tape.ts";
import { textOf } from "./text.ts";

/** A turn that has been accepted. It runs whether or not it is read, and each reading starts at its beginning. */
export class Turn {
  readonly id: string;
  readonly sessionId: string;
  readonly #api: Api;
  readonly #changes: Changes;
  readonly #callbacks: FollowOptions;
  readonly #tape = new Tape<SessionEvent>();
  readonly #result: Promise<TurnResult>;

  /** A turn comes from `paddock.run`. */
  constructor(api: Api, record: TurnRecord, { signal, onApproval, onFrame, onProgress }: FollowOptions) {
    this.id = record.id;
    this.sessionId = record.sessionId;
    this.#api = api;
    this.#changes = new Changes(api);
    this.#callbacks = { onApproval, onFrame, onProgress };
    // A copy of the signal, since Node warns of many listeners on one that turns share.
    this.#result = this.#follow(record, signal && AbortSignal.any([signal]));
    this.#tape.endWith(this.#result);
    api.hold(this.#result);
  }

  /** Its events, from `turn_accepted` to the last `result`. */
  async *events(): AsyncGenerator<SessionEvent, void> {
    yield* this.#tape;
  }

  /** What the agent says, as it comes. */
  text(): AsyncGenerator<string, void> {
    return textOf(this.#tape);
  }

  /** How it ended, whether well or not. This rejects only if the turn could not be followed. */
  result(): Promise<TurnResult> {
    return this.#result;
  }

  /** Stops it, or takes back the questions that it waits for. Its work so far stays staged. */
  async cancel(): Promise<void> {
    const input = { params: { id: this.sessionId }, body: { turnId: this.id }, isRepeatable: true };
    await this.#api.call("cancelSession", input);
  }

  /** Gives the turn that carries a `waiting` one on, once somebody has answered all its questions. */
  async resume(options: FollowOptions = {}): Promise<Turn> {
    const result = await this.#result;
    if (result.status !== "waiting") {
      const message = `Turn ${result.id} is ${result.status}, not waiting.`;
      throw new PaddockError({ code: "conflict", status: 409, message, remedy: "Go on with `send`." });
    }
    const following = { ...this.#callbacks, ...options };
    return begin(this.#api, carryOn(this.#api, result, following), following);
  }

  /** Once this turn has ended, starts the session's next, with the same callbacks unless others are given. */
  async send(prompt: string, options: SendOptions = {}): Promise<Turn> {
    await this.#ended();
    return sendMessage(this.#api, this.sessionId, prompt, { ...this.#callbacks, ...options });
  }

  /** All that the session has staged, once this turn has ended. */
  async diff(): Promise<Diff> {
    await this.#ended();
    return this.#changes.diff(this.sessionId);
  }

  /** Writes the staged changes to the workspace, once this turn has ended. */
  async apply(options?: ApplyOptions): Promise<Applied> {
    await this.#ended();
    return this.#changes.apply(this.sessionId, options);
  }

  /** Puts the staged changes on a new branch, once this turn has ended. */
  async createBranch(options?: BranchOptions): Promise<Branch> {
    await this.#ended();
    return this.#changes.createBranch(this.sessionId, options);
  }

  /** Also pushes that branch, and opens a pull request. */
  async openPullRequest(options?: PullRequestOptions): Promise<PullRequest> {
    await this.#ended();
    return this.#changes.openPullRequest(this.sessionId, options);
  }

  /** Drops the staged changes, once this turn has ended. */
  async discard(options?: DiscardOptions): Promise<Discarded> {
    await this.#ended();
    return this.#changes.discard(this.sessionId, options);
  }

  /** A turn that could not be followed may have ended all the same. If not, the call that comes next says so. */
  async #ended(): Promise<void> {
    await this.#result.catch(() => {});
  }

  /** A cancellation that fails, for want of a role perhaps, must not pass in silence. */
  #follow(record: TurnRecord, signal: AbortSignal | undefined): Promise<TurnResult> {
    return new Promise((resolve, reject) => {
      const cancel = () => this.cancel().catch(reject);
      if (signal?.aborted) cancel();
      signal?.addEventListener("abort", cancel);
      followChain(this.#api, record, this.#callbacks, (event) => this.#tape.add(event))
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener("abort", cancel));
    });
  }
}

/** It is held from now, so that a `close` which comes before the acceptance waits too. */
export function begin(api: Api, accepting: Promise<TurnRecord>, options: FollowOptions): Promise<Turn> {
  const begun = accepting.then((record) => new Turn(api, record, options));
  api.hold(begun);
  return begun;
}

export async function sendMessage(api: Api, id: string, prompt: string, options: SendOptions): Promise<Turn> {
  const body = { ...termsOf(options), prompt };
  const input = { params: { id }, body, isRepeatable: true, signal: options.signal };
  return begin(api, api.call("startTurn", input), options);
}
