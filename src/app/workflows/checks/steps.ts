import { setImmediate as nextTurn } from "node:timers/promises";
import { PaddockError } from "../../../base/errors.ts";
import type { JsonObject } from "../../../base/json.ts";
import { LIMITS } from "../../../base/limits.ts";
import { ModelRefusal } from "../../../gate/model-refusals.ts";
import type { Policy } from "../../../policy/policy.ts";
import { confine } from "../../../sandbox/resources/confine.ts";
import { bareSpec, runOnce } from "../../../sandbox/run-once.ts";
import { durationMs } from "../../../workflows/definition/duration.ts";
import type { Body } from "../../../workflows/definition/types.ts";
import { requireNamedModel } from "../../access/tenant-rules.ts";
import { admitModel } from "../../turn/admit-model.ts";
import { chooseBackend } from "../../turn/choose-backend.ts";
import { openModel } from "../../turn/open-model.ts";
import type { RunSetting } from "../context.ts";
import { accountsOf, asStepError } from "../steps/accounts.ts";
import { type Reached, unitsOf } from "./reach.ts";

/** Throws a problem, or may give a note. */
export type Check = () => Promise<string | undefined> | string | undefined;

/** Gives the checks of each step that has an effect. What steps have in common is judged once. */
export function stepChecks(setting: RunSetting, policy: Policy) {
  const judged = new Map<string, Promise<undefined>>();
  const once = (key: unknown[], judge: () => Promise<unknown>): Check => {
    const name = JSON.stringify(key);
    return () => {
      const verdict = judged.get(name) ?? judge().then(() => undefined, refuseAsStep);
      judged.set(name, verdict);
      return verdict;
    };
  };
  const sandbox = once(["sandbox"], () => probeSandbox(setting, policy));
  const requireUsable = schemaJudge();
  let calls: Promise<import("./calls.ts").CallChecks> | undefined;
  const callChecks = () => {
    calls ??= import("./calls.ts").then(({ CallChecks }) => new CallChecks(setting, policy));
    return calls;
  };

  return function* checksOf(reached: Reached): Generator<Check> {
    const { body, ceilings } = reached;
    const { model, agent, workspace } = body;
    const schema = (model ?? agent)?.schema;
    if (schema) yield once(["schema", schema], () => requireUsable(schema));
    if (model) {
      yield once(["model", model.model, unitsOf(ceilings)], () => admitStepModel(setting, policy, reached));
      return;
    }
    yield sandbox;
    yield () => timeoutNote(body, policy);
    if (!agent) {
      yield async () => (await callChecks()).judge(reached);
      return;
    }
    const isReadOnly = workspace === "read_only";
    yield once(["agent", agent.name, isReadOnly, unitsOf(ceilings)], async () => {
      const found = await setting.findAgent(agent.name);
      // Planning would only say again that there is no sandbox.
      await sandbox();
      const { planAgent } = await import("../steps/plan-agent.ts");
      await planAgent(setting, { agent: found, isReadOnly, ceilings });
    });
  };
}

function timeoutNote({ timeout }: Body, { limits }: Policy): string | undefined {
  const { value, source } = limits.max_seconds;
  if ((durationMs(timeout) ?? 0) <= value * 1000) return undefined;
  return `Its timeout is above the max_seconds of ${value} (${source}), which holds.`;
}

function refuseAsStep(error: unknown): never {
  throw error instanceof ModelRefusal && error.kind === "refused" ? asStepError(error, "") : error;
}

/** Only starting one shows that this host allows it. */
async function probeSandbox({ app: { host }, project, sandbox }: RunSetting, policy: Policy): Promise<void> {
  if (!sandbox) return;
  const bare = await chooseBackend(host, policy, { projectRoot: project.root });
  const { backend } = await confine(bare, policy.resources, host);
  await runOnce(backend, bareSpec(), ["true"]);
}

async function admitStepModel({ app, project }: RunSetting, policy: Policy, { body, ceilings }: Reached) {
  const name = body.model?.model;
  requireNamedModel(project, name);
  await admitModel(app, policy, name, () => openModel(app, name), accountsOf("", ceilings));
}

/** Each schema may hold the event loop for a second, and a file can have thousands. */
function schemaJudge() {
  const tooSlow = new PaddockError(
    "usage",
    `The workflow's schemas take more than ${LIMITS.allSchemasSeconds} s in all.`,
    "Use fewer or simpler ones.",
  );
  let spentMs = 0;
  return async (schema: JsonObject): Promise<void> => {
    if (spentMs > LIMITS.allSchemasSeconds * 1000) throw tooSlow;
    const { schemaProblem } = await import("../steps/structured.ts");
    await nextTurn();
    const start = performance.now();
    const problem = schemaProblem(schema);
    spentMs += performance.now() - start;
    if (problem)
      throw new PaddockError("usage", `Its schema cannot be used: ${problem}.`, "Correct the JSON Schema.");
  };
}
