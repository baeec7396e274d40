import { setMaxListeners } from "node:events";
import { type Caller, requirePermission } from "../../access/roles.ts";
import { errorText, PaddockError } from "../../base/errors.ts";
import { Problem } from "../../base/problem.ts";
import { Session } from "../../sessions/session.ts";
import { projectOfSession } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { recoverProject } from "../review/recovery.ts";
import type { Service } from "../service/service.ts";
import { type Draft, withDraft } from "../service/sessions.ts";
import { prepare } from "../turn/preparation.ts";
import { recordingRefusal } from "../turn/refusals.ts";
import { clearAway, whyGone } from "./gone.ts";
import type { LiveSandbox } from "./live-sandbox.ts";
import type { SandboxRequest } from "./requests.ts";
import { stand } from "./stand.ts";

const SHUT_DOWN = new PaddockError("cancelled", "Paddock was shut down.", "Create another sandbox.");

/** Neither of these rejects. */
interface Life {
  tenant: string;
  /** It stands, or never will. */
  started: Promise<unknown>;
  over: Promise<unknown>;
}

const byService = new WeakMap<Service, Sandboxes>();

/** The sandboxes that a service holds for its callers. */
export class Sandboxes {
  readonly #live = new Map<string, LiveSandbox>();
  /** From the request until nothing of it is left. */
  readonly #lives = new Map<string, Life>();
  readonly #stop = new AbortController();

  private constructor(private readonly service: Service) {
    // Each sandbox listens.
    setMaxListeners(Number.POSITIVE_INFINITY, this.#stop.signal);
    service.closers.push(async () => {
      this.#stop.abort(SHUT_DOWN);
      await Promise.all([...this.#lives.values()].map(({ over }) => over));
    });
  }

  static of(service: Service): Sandboxes {
    const sandboxes = byService.get(service) ?? new Sandboxes(service);
    byService.set(service, sandboxes);
    return sandboxes;
  }

  /** Returns once it takes commands. What refuses it before then leaves nothing. */
  async create(caller: Caller, request: SandboxRequest): Promise<LiveSandbox> {
    const { service } = this;
    service.runner.requireOpen();
    // A port is opened on the host, where any local user can reach it.
    if (request.ports.length > 0) requirePermission(caller, "publish");
    const { workspace, metadata } = request;
    const about = { workspace, isScratch: workspace === undefined, metadata };
    return withDraft(service, caller, about, (draft) => {
      this.#requireRoom(caller);
      let over: Promise<unknown> = Promise.resolve();
      const standing = new Promise<LiveSandbox>((resolve, reject) => {
        over = this.#hold(caller, draft, request, resolve)
          .catch(reject)
          .finally(() => this.#lives.delete(draft.id));
      });
      this.#lives.set(draft.id, { tenant: caller.tenant, started: standing.catch(() => {}), over });
      return standing;
    });
  }

  list({ tenant }: Pick<Caller, "tenant">): LiveSandbox[] {
    return [...this.#live.values()].filter(({ parts }) => parts.draft.tenant === tenant);
  }

  /** The one way from an id in a request to a sandbox. Of one that has ended, it says how. */
  async get(caller: Pick<Caller, "tenant">, id: string): Promise<LiveSandbox> {
    const life = this.#lives.get(id);
    if (life?.tenant === caller.tenant) {
      await life.started;
      const live = this.#live.get(id);
      // The vault may have gained a secret since it was created.
      live?.parts.app.redactor.learnFrom(this.service.app.redactor);
      if (live) return live;
      await life.over;
    }
    throw await whyGone(this.service, caller, id);
  }

  /** Returns once nothing of it is left. */
  async kill(caller: Pick<Caller, "tenant">, id: string): Promise<void> {
    (await this.get(caller, id)).end("killed");
    await this.#lives.get(id)?.over;
  }

  #requireRoom({ tenant }: Caller): void {
    const most = this.service.settings.max_sandboxes;
    if ([...this.#lives.values()].filter((life) => life.tenant === tenant).length < most) return;
    const remedy = "Kill one. The operator can raise max_sandboxes.";
    throw new Problem("queue_full", `This project has ${most} sandboxes.`, remedy, { retryAfterSeconds: 5 });
  }

  async #hold(
    caller: Caller,
    draft: Draft,
    request: SandboxRequest,
    onStanding: (live: LiveSandbox) => void,
  ) {
    const { service } = this;
    const app = await service.appForTurn(caller, draft.project);
    // The host's ports are chosen when they are opened.
    const ports = [...new Set(request.ports)].map((port) => ({ port, hostPort: 0 }));
    const prepared = await this.#prepare(app, draft, request, ports);
    const about = { ...draft, kind: "sandbox", title: "", setup: JSON.stringify(draft.setup) } as const;
    const session = await Session.create(app, about);
    const broadcast = service.feed.broadcast(session.log);
    const enlist = (live: LiveSandbox) => {
      this.#live.set(draft.id, live);
      live.ending.then(() => this.#live.delete(draft.id));
      onStanding(live);
    };
    try {
      const { error } = await stand(
        { app, draft, request, prepared, ports },
        session,
        this.#stop.signal,
        enlist,
      );
      // Only a `create` that is still waiting hears of this, since its sandbox never stood.
      throw error ?? SHUT_DOWN;
    } finally {
      await clearAway(app, draft).catch((error) => app.warn(errorText(error)));
      await session.release();
      await broadcast.end();
    }
  }

  async #prepare(
    app: App,
    draft: Draft,
    { env, template }: SandboxRequest,
    publish: LiveSandbox["parts"]["ports"],
  ) {
    const project = projectOfSession(app.host, draft);
    await recoverProject(app, project);
    const options = {
      policyFiles: [],
      env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
      template,
      publish,
      sandbox: true,
      signal: this.#stop.signal,
      onEvent: () => {},
    };
    return recordingRefusal(app, { project: project.root, tenant: draft.tenant }, () =>
      prepare(app, project, options),
    );
  }
}
