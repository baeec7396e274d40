import { setTimeout as sleep } from "node:timers/promises";
import type { Caller } from "../../access/roles.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import type { SessionEvent } from "../../events/schema.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { Placement } from "../../sessions/placement.ts";
import { Session } from "../../sessions/session.ts";
import { runTurn, type TurnSetup } from "../../sessions/turn.ts";
import { withSandbox } from "../../sessions/with-sandbox.ts";
import { gitSettingMounts } from "../../workspace/git/inside.ts";
import { projectAt } from "../../workspace/project.ts";
import { requireFolderFits } from "../../workspace/size.ts";
import type { Survey } from "../../workspace/survey.ts";
import type { App } from "../app.ts";
import type { Service } from "../service/service.ts";
import { askingOfExec } from "../turn/asking.ts";
import { announce } from "../turn/begin-turn.ts";
import { prepare } from "../turn/preparation.ts";
import { checkOut, type Git, remoteOf } from "./git-commands.ts";
import type { GitSource, Source } from "./source.ts";

const MEASURE_EVERY_MS = 200;
const OUTPUT_BYTES_MAX = 2000;

interface Cloning {
  source: GitSource;
  folder: string;
  signal: AbortSignal;
}

/**
 * Clones into an empty folder. Git runs as a lone command in a sandbox, so each connection that it makes, for a
 * redirect or a submodule too, passes the gate under the project's policy and is audited.
 */
export async function cloneInto(service: Service, caller: Caller, cloning: Cloning): Promise<Source> {
  return cloneAs(await service.appForTurn(caller, cloning.folder), caller.tenant, cloning);
}

/** The same for a tenant, or with none for the user. */
export async function cloneAs(
  app: App,
  tenant: string | undefined,
  { source, folder, signal }: Cloning,
): Promise<Source> {
  const { url, env, secrets } = remoteOf(source.url);
  for (const secret of secrets) app.redactor.addGiven(secret);
  const project = { ...projectAt(app.host, folder), tenant };
  const options = { policyFiles: [], env: [], publish: [], sandbox: true, signal, onEvent: () => {} };
  const prepared = await prepare(app, project, options);
  const title = `git clone ${url}`;
  const session = await Session.create(app, { project: folder, kind: "command", title });
  try {
    session.audit.tenant = tenant;
    await session.audit.govern(prepared.policy.audit, folder);
    let denial: Problem | undefined;
    session.log.subscribe((event) => {
      denial ??= denialIn(event);
    });
    const setup = { ...prepared, ...termsOf(app, prepared.survey), session, env, signal };
    let commit: string | null = null;
    const { error } = await runTurn(setup, {
      async perform(context) {
        announce(app, setup, { prompt: title });
        commit = await withSandbox(context, (sandbox) =>
          whileItFits(folder, checkOut(gitIn(sandbox, app), { ...source, url })),
        );
        return { text: "", outputs: {} };
      },
    });
    if (error) throw denial ?? error;
    return { type: "git", url, ref: source.ref ?? null, commit };
  } finally {
    await session.release();
  }
}

function termsOf(app: App, survey: Survey): Pick<TurnSetup, "mode" | "placement" | "asking" | "timeLimit"> {
  const { root } = survey.project;
  // Not the usual one for work in place, which would quarantine the repository's governing files.
  const placement: Placement = {
    path: root,
    open: (start) =>
      start({
        mounts: [
          { kind: "bind", target: root, source: root, writable: true },
          ...gitSettingMounts(survey, []),
        ],
      }),
    close: async () => {},
  };
  const seconds = LIMITS.cloneSeconds;
  const error = new Problem(
    "source_failed",
    `The clone took over ${seconds} s.`,
    "Upload an archive instead.",
  );
  const connection = { denyBecause: "a clone cannot wait for it, so add the host to network.allow" };
  const asking = { ...askingOfExec(app, {}), connection };
  return { mode: "in_place", placement, asking, timeLimit: { seconds, error } };
}

function denialIn(event: SessionEvent): Problem | undefined {
  if (event.type !== "connection" || event.decision.verdict !== "deny") return undefined;
  const message = `The clone's connection was denied: ${event.decision.reason}.`;
  const remedy =
    "Change the project's network policy, or upload an archive. Only the operator's policy.yaml can allow an address that is not public.";
  return new Problem("refused", message, remedy);
}

function gitIn(sandbox: Sandbox, { redactor }: App): Git {
  return async (...args) => {
    const bounds = { timeoutMs: 2 * LIMITS.cloneSeconds * 1000, outputBytesMax: OUTPUT_BYTES_MAX };
    const { exitCode, head, tail } = await sandbox.request("run", { argv: ["git", ...args], ...bounds });
    return { isDone: exitCode === 0, output: redactor.text(head + tail).trim() };
  };
}

/** Git has no bound of its own on what it writes. Failing here closes the sandbox, which ends it. */
export async function whileItFits<T>(folder: string, work: Promise<T>): Promise<T> {
  const ended = work.then(
    () => true,
    () => true,
  );
  for (;;) {
    const isOver = await Promise.race([ended, sleep(MEASURE_EVERY_MS, false)]);
    await requireFolderFits(folder);
    if (isOver) return work;
  }
}
