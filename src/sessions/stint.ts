import { join } from "node:path";
import { explain, PaddockError, withRemedy } from "../base/errors.ts";
import { beneath } from "../base/paths.ts";
import { Gate } from "../gate/gate.ts";
import type { KeyringParts } from "../gateway/credentials/keyring.ts";
import { Network } from "../gateway/network.ts";
import { BUILT_IN } from "../policy/policy.ts";
import type { Backend } from "../sandbox/backend.ts";
import type { TurnContext, TurnSetup } from "./turn.ts";
import { WorkClock } from "./work-clock.ts";

/** Work behind a gate, a network and a placement of its own. A turn is one, and so is a step of a workflow. */
export class Stint {
  readonly context: TurnContext;
  /** The first thing to go wrong. */
  error: PaddockError | undefined;
  readonly #stop = new AbortController();
  readonly #clock: WorkClock;

  constructor(private readonly setup: TurnSetup) {
    const { signal, timeLimit } = setup;
    if (signal.aborted) this.#onAbort();
    signal.addEventListener("abort", this.#onAbort);
    this.#clock = new WorkClock(timeLimit && timeLimit.seconds * 1000, () =>
      this.#stop.abort(timeLimit?.error),
    );
    this.context = contextOf(setup, this.#stop.signal, this.#clock);
  }

  /** However `perform` ends, its connections are closed and its work is collected. It gives nothing if that threw. */
  async work<T>(perform: (context: TurnContext) => Promise<T>): Promise<T | undefined> {
    const { signal, gate, network } = this.context;
    const value = await this.attempt(() => {
      signal.throwIfAborted();
      return perform(this.context);
    });
    this.#clock.stop();
    await gate.questions.stop();
    await this.attempt(() => network.close());
    // A background job may have raised a question while the model gave its answer.
    this.error ??= gate.questions.waiting;
    await this.attempt(() => this.setup.placement.close());
    return value;
  }

  /** A failure after the first is only a warning. */
  async attempt<T>(step: () => Promise<T>): Promise<T | undefined> {
    try {
      return await step();
    } catch (thrown) {
      const failure = explain(thrown);
      this.error ??= failure;
      if (failure.remedy !== this.error.remedy) this.context.log.warn(withRemedy(failure));
      return undefined;
    }
  }

  cancel(message: string): void {
    this.#stop.abort(new PaddockError("cancelled", message, "What was done so far is kept."));
  }

  dispose(): void {
    this.setup.signal.removeEventListener("abort", this.#onAbort);
  }

  readonly #onAbort = () => {
    const { reason } = this.setup.signal;
    if (reason instanceof PaddockError) this.#stop.abort(reason);
    else this.cancel("Cancelled.");
  };
}

function contextOf(setup: TurnSetup, signal: AbortSignal, clock: WorkClock): TurnContext {
  const { policy, agent, asking, survey, backend, placement, view, mode } = setup;
  const cwd = join(placement.path, beneath(survey.project.root, setup.cwd) ?? "");
  const workspace = {
    path: placement.path,
    cwd,
    mode,
    sandboxed: backend.strength !== "none",
    rules: survey.scan.rules,
  };
  const { log, audit, store } = setup.session;
  const env = { ...view.env, ...setup.env };
  const gate = new Gate({
    terms: { policy, agentTools: agent?.tools, workspace },
    spender: {
      project: setup.chargedTo ?? survey.project,
      agent: agent?.name ?? "",
      accounts: setup.accounts,
    },
    asking,
    store,
    log,
    audit,
    signal,
    idle: (waiting) => clock.idle(waiting),
  });
  gate.toolHooks.push(...(setup.toolHooks ?? []));
  return {
    gate,
    policy,
    network: new Network(
      {
        host: survey.host,
        policy,
        gate,
        log,
        publish: setup.publish,
        signal,
        sharesHost: backend.sharesHost,
      },
      keyringPartsOf(setup),
    ),
    log,
    workspace,
    survey,
    signal,
    berth: setup.berth,
    setup,
    launch: (start) =>
      placement.open(({ mounts, setup, wrapper }) => {
        if (wrapper?.length) requireNoEngine(backend);
        return start(backend, { mounts: [...view.mounts, ...mounts], cwd, env, wrapper }, setup);
      }),
  };
}

function keyringPartsOf({ credentials, mode, berth, session, survey }: TurnSetup): KeyringParts | undefined {
  if (credentials.length === 0) return undefined;
  const isOnlyBuiltIn = survey.scan.rules.ofFile(".npmrc")?.rule.source === BUILT_IN;
  return {
    credentials,
    onlyReads: mode === "read_only",
    holder: berth ?? session,
    npmSettings: isOnlyBuiltIn ? join(survey.project.root, ".npmrc") : undefined,
  };
}

/** An engine cannot enter the namespace that holds a lent workspace, and would show an empty folder in its place. */
function requireNoEngine({ strength }: Backend): void {
  if (strength !== "container" && strength !== "gvisor") return;
  throw new PaddockError(
    "refused",
    "The agent needs a container, and cannot share the workspace of a sandbox that is not one.",
    "Give both the same template, or set sandbox.require: container.",
  );
}
