import type { Publication } from "../../gateway/network.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { StagedPlacement } from "../../sessions/staged-placement.ts";
import type { TurnContext } from "../../sessions/turn.ts";
import type { App } from "../app.ts";
import type { Draft } from "../service/sessions.ts";
import type { Preparation } from "../turn/preparation.ts";
import { Files } from "./files.ts";
import { GivenSecrets } from "./given-secrets.ts";
import { Processes } from "./processes.ts";
import type { SandboxRequest } from "./requests.ts";

export interface LiveParts {
  app: App;
  draft: Draft;
  request: SandboxRequest;
  prepared: Preparation;
  context: TurnContext;
  sandbox: Sandbox;
  staged: StagedPlacement;
  ports: readonly Publication[];
}

export type Ending = "killed" | "expired";

/** A sandbox that stands for a caller. It is the one turn of its session, which lasts until it is killed or expires. */
export class LiveSandbox {
  readonly processes: Processes;
  readonly files: Files;
  readonly createdAt = new Date();
  expiresAt = new Date();
  /** The agents that are at work in it. */
  readonly agents = new Set<Promise<unknown>>();
  readonly ending: Promise<Ending>;
  #end: (ending: Ending) => void = () => {};
  #timer: NodeJS.Timeout | undefined;

  constructor(readonly parts: LiveParts) {
    const { app, context, sandbox, request } = parts;
    this.processes = new Processes(new GivenSecrets(app, request.env), context, sandbox);
    this.files = new Files(context.gate, sandbox);
    this.ending = new Promise((resolve) => {
      this.#end = resolve;
    });
    this.extend(request.ttl_seconds);
  }

  get id(): string {
    return this.parts.draft.id;
  }

  /** From now, which may also shorten its life. */
  extend(seconds: number): void {
    clearTimeout(this.#timer);
    this.expiresAt = new Date(Date.now() + seconds * 1000);
    this.#timer = setTimeout(() => this.end("expired"), seconds * 1000).unref();
  }

  end(ending: Ending): void {
    clearTimeout(this.#timer);
    this.#end(ending);
  }
}
