import { PaddockError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { sha256 } from "../../base/sha256.ts";
import type { EventListener } from "../../events/event-log.ts";
import { sessionExists } from "../../sessions/records.ts";
import { type NewSession, Session } from "../../sessions/session.ts";
import type { Store } from "../../store/store.ts";
import { bindInputs } from "../../workflows/definition/inputs.ts";
import type { Workflow } from "../../workflows/definition/types.ts";
import { refuseSecrets } from "../secrets/refuse-secrets.ts";
import { recordingRefusal } from "../turn/refusals.ts";
import { checkRun } from "./checks/check.ts";
import type { RunSetting } from "./context.ts";

export interface RunRequest extends Pick<NewSession, "id" | "setup"> {
  inputs: JsonObject;
  /** What started it, if no person did. */
  trigger?: string;
  /** Stored with the run. If it throws, there is no run. */
  alongside?(transaction: Store, runId: string): Promise<void>;
  onEvent?: EventListener;
}

/** Stores a run as `queued`, and returns it held. Whatever refuses it leaves no run. */
export async function createRun(setting: RunSetting, request: RunRequest): Promise<Session> {
  const { app, project, bundle, terms, sandbox } = setting;
  const { id, setup, trigger } = request;
  const { name, file } = bundle.root;
  const inputs = storedInputs(setting, bundle.root, request.inputs);
  refuseSecrets(app, "workflow", bundle);
  if (id !== undefined && (await sessionExists(app.store, id))) {
    const remedy = `Carry it on with \`paddock workflow resume ${id}\`, or choose another id.`;
    throw new PaddockError("usage", `The id ${id} is taken.`, remedy);
  }
  await recordingRefusal(app, { project: project.root, tenant: project.tenant }, () => checkRun(setting));

  const definition = JSON.stringify(bundle);
  const about = { id, setup, project: project.root, tenant: project.tenant, title: name };
  return Session.create(
    app,
    { ...about, kind: "workflow", status: "queued" },
    async (transaction, session) => {
      const { id, log } = session;
      const row = { id, workflow: name, trigger, sandboxed: Number(sandbox), terms: JSON.stringify(terms) };
      await transaction
        .insertInto("runs")
        .values({ ...row, skip_compensation: 0, nudges: 0, nudges_seen: 0 })
        .execute();
      await transaction.insertInto("run_starts").values({ id, bundle: definition, inputs }).execute();
      await request.alongside?.(transaction, id);
      const unsubscribe = log.subscribe(request.onEvent ?? (() => {}));
      log.appendIn(transaction, {
        type: "run_created",
        workflow: name,
        file,
        sha256: sha256(definition),
        trigger,
      });
      unsubscribe();
    },
  );
}

export function storedInputs(
  { app }: Pick<RunSetting, "app">,
  { definition, file }: Workflow,
  given: JsonObject,
): string {
  const bound = bindInputs(definition, given);
  if ("problem" in bound) {
    throw new Problem("invalid_request", bound.problem, `Give the inputs that ${file} takes.`, {
      param: "inputs",
    });
  }
  const text = JSON.stringify(app.redactor.value(bound.inputs));
  if (Buffer.byteLength(text) <= LIMITS.runInputBytes) return text;
  const message = `The inputs are over ${formatBytes(LIMITS.runInputBytes)}.`;
  throw new Problem("too_large", message, "Put the data in a file of the project, for a step to read.");
}
