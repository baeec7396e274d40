// A run's progress laid over its definition, as every view shows it.
import * as z from "zod";
import { LIMITS } from "../base/limits.ts";
import { problem } from "../events/run-events.ts";
import { ceilingsOf, fanOutCeilings } from "./definition/graph.ts";
import { type Body, type Bundle, kindOf, STEP_KINDS, type Workflow } from "./definition/types.ts";
import { COMPENSATE, type Group, hasFailed, type Progress, segmentsOf, type Trace } from "./progress.ts";

const counts = z.object({
  total: z.int(),
  done: z.int(),
  failed: z.int(),
  running: z.int(),
  waiting: z.int(),
});

const stepNode = z
  .object({
    path: z.string().describe("Such as `post`, `label[3]`, `deploy/build` or `post:compensate`."),
    kind: z.enum(STEP_KINDS),
    state: z
      .enum([
        "pending",
        "running",
        "waiting",
        "interrupted",
        "completed",
        "skipped",
        "failed",
        "refused",
        "limit",
        "cancelled",
      ])
      .describe("`interrupted` was under way when its process went."),
    attempt: z.int().describe("0 until it has begun."),
    started_at: z.string().optional(),
    ended_at: z.string().optional(),
    waiting: z
      .object({
        reason: z.enum(["timer", "signal", "human", "approval", "repeat", "retry"]),
        until: z.string().optional(),
        signal: z.string().optional(),
        approvals: z.array(z.string()).optional(),
      })
      .optional(),
    error: problem.optional().describe("Of the last attempt that ended."),
    child: z.string().optional().describe("Its own session, if it has one."),
    items: counts.optional().describe("A fan-out's."),
    ceilings: fanOutCeilings.optional().describe("A fan-out's, once it has begun."),
    spent: z.object({ tokens: z.number(), cost_usd: z.number() }).optional().describe("By a fan-out."),
    get steps() {
      return z
        .array(stepNode)
        .optional()
        .describe("A sub-workflow's steps, or a few of a fan-out's live and failed items.");
    },
  })
  .meta({ id: "RunStep" });

export const stepTree = z.object({
  steps: z.array(stepNode),
  compensations: z
    .object({ done: z.int(), failed: z.int(), steps: z.array(stepNode) })
    .describe("`steps` has the first few, in the order that they ran, and the one under way."),
});

export type StepNode = z.infer<typeof stepNode>;
export type StepTree = z.infer<typeof stepTree>;

interface Setting {
  bundle: Bundle;
  /** The state of a step that was last heard to be running: `interrupted` if no process holds the run. */
  running: StepNode["state"];
  isOver: boolean;
}

export function treeOf(
  bundle: Bundle,
  progress: Progress,
  run: { isHeld: boolean; isOver: boolean },
): StepTree {
  const setting = { bundle, running: run.isHeld ? "running" : "interrupted", isOver: run.isOver } as const;
  const { within = {}, tally } = progress.compensations;
  const undone = Object.entries(within).map(([path, trace]) =>
    nodeOf(setting, bodyAt(bundle, path), path, trace),
  );
  return {
    steps: stepsOf(setting, bundle.root, "", progress.steps),
    compensations: { done: tally?.done ?? 0, failed: tally?.failed ?? 0, steps: undone },
  };
}

/** Each node, before those that it holds. */
export function nodesOf({ steps, compensations }: StepTree): StepNode[] {
  const withInner = (node: StepNode): StepNode[] => [node, ...(node.steps ?? []).flatMap(withInner)];
  return [...steps, ...compensations.steps].flatMap(withInner);
}

function stepsOf(setting: Setting, workflow: Workflow, prefix: string, group?: Group): StepNode[] {
  return workflow.definition.steps.map((step) =>
    nodeOf(setting, step, prefix + step.id, group?.within?.[`/${step.id}`]),
  );
}

function nodeOf(setting: Setting, body: Body, path: string, trace: Trace | undefined): StepNode {
  const kind = kindOf(body);
  if (!trace) return { path, kind, state: "pending", attempt: 0, steps: unbegunSteps(setting, body, path) };
  const { attempt, started_at, ended_at, error, child } = trace;
  const state = stateOf(setting, trace, body);
  const waiting = state === "waiting" ? trace.waiting : undefined;
  const node: StepNode = { path, kind, state, attempt, started_at, ended_at, waiting, error, child };
  const inner = workflowOf(setting.bundle, body);
  if (inner && state !== "skipped") node.steps = stepsOf(setting, inner, `${path}/`, trace);
  if (!body.do || trace.total === undefined) return node;
  return { ...node, ceilings: ceilingsOf(body), ...itemsOf(setting, body.do, path, trace) };
}

/** One level only, since a few files that each call the next many times make more steps than could be listed. */
function unbegunSteps({ bundle }: Setting, body: Body, path: string): StepNode[] | undefined {
  const steps = workflowOf(bundle, body)?.definition.steps.slice(0, LIMITS.shownPendingSteps);
  return steps?.map((step) => ({
    path: `${path}/${step.id}`,
    kind: kindOf(step),
    state: "pending",
    attempt: 0,
  }));
}

function itemsOf(setting: Setting, body: Body, path: string, { within = {}, tally, total = 0 }: Trace) {
  const all = Object.entries(within).map(([key, trace]) => ({
    key,
    trace,
    state: stateOf(setting, trace, body),
  }));
  const inState = (wanted: string) => all.filter(({ state }) => state === wanted);
  const [running, waiting, failed] = [inState("running"), inState("waiting"), all.filter(hasFailed)];
  const live = [...waiting, ...inState("interrupted"), ...running];
  const shown = [...failed.slice(0, LIMITS.shownItems), ...live.slice(0, LIMITS.shownItems)];
  const neverRetried = failed.filter(({ trace }) => !hasFailed(trace)).length;
  return {
    items: {
      total,
      done: tally?.done ?? 0,
      failed: (tally?.failed ?? 0) + neverRetried,
      running: running.length,
      waiting: waiting.length,
    },
    steps: shown.map(({ key, trace }) => nodeOf(setting, body, path + key, trace)),
  };
}

/** A fan-out or a sub-workflow waits if all that is under way in it does. */
function stateOf(setting: Setting, trace: Trace, body: Body): StepNode["state"] {
  const { state, waiting } = trace;
  if (state === "waiting" && setting.isOver) return waiting?.reason === "retry" ? "failed" : "cancelled";
  if (state !== "running") return state;
  if (setting.isOver) return "cancelled";
  return (body.do || body.workflow) && onlyWaits(trace) ? "waiting" : setting.running;
}

function onlyWaits({ within = {} }: Trace): boolean {
  const open = Object.values(within).filter(({ ended_at }) => ended_at === undefined);
  return open.length > 0 && open.every((trace) => trace.state === "waiting" || onlyWaits(trace));
}

function workflowOf(bundle: Bundle, body: Body): Workflow | undefined {
  return body.workflow && bundle.children[body.workflow.name];
}

function bodyAt(bundle: Bundle, path: string): Body {
  let body: Body | undefined;
  for (const segment of segmentsOf(path)) {
    if (segment === COMPENSATE) body = body?.compensate;
    else if (segment.startsWith("[")) body = body?.do;
    else {
      const workflow = body ? workflowOf(bundle, body) : bundle.root;
      body = workflow?.definition.steps.find(({ id }) => `/${id}` === segment);
    }
  }
  return body as Body;
}
