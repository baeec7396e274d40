// What a test sets up or looks at, by the code that the command would call but without its start-up.
// Where the command is the subject, run the command. Each loads its code on demand, since most files need little of it.
import { describeHost } from "../../src/base/host.ts";

/** Opens the world's installation as a command in its project does. */
export async function inApp(world, use) {
  const { withApp } = await import("../../src/app/app.ts");
  return withApp(describeHost(world.env, world.project), () => {}, use);
}

/** As `keys create`. Gives the key's text. */
export async function createKeyIn(world, wanted) {
  const { createKey } = await import("../../src/app/access/keys.ts");
  const { text } = await inApp(world, (app) => createKey(app, { expires_at: null, ...wanted }));
  return text.reveal();
}

/** As `trust --yes`. */
export async function trustIn(world) {
  const { reviewTrust, trustProject } = await import("../../src/app/policy/trust.ts");
  await inApp(world, async (app) => trustProject(app, await reviewTrust(app.host, app.warn)));
}

/** As `world.staged`. */
export async function stagedIn(world, id = undefined) {
  const { withStagedWork } = await import("../../src/app/review/choose-work.ts");
  const { changedFile } = await import("../../src/workspace/review/review.ts");
  const review = await inApp(world, (app) =>
    withStagedWork(app, id, "changes", async (work) => work.review()),
  );
  return (review?.files ?? []).map(changedFile).map(changeLine);
}

export const changeLine = ({ kind, path, from }) => `${kind} ${from ? `${from} -> ` : ""}${path}`;

/** As `approvals list`. */
export async function approvalsIn(world, { all = false } = {}) {
  const { listApprovals } = await import("../../src/app/sessions/approvals.ts");
  return inApp(world, (app) => listApprovals(app, { all }));
}

/** As `approvals approve`, or with the verdict "denied" as `approvals deny`. */
export async function answerIn(world, id, verdict = "once") {
  const { answerApproval } = await import("../../src/app/sessions/approvals.ts");
  await inApp(world, (app) => answerApproval(app, id, { verdict }));
}

/** As `sessions export`. */
export async function eventsIn(world, id) {
  const { readEvents } = await import("../../src/events/read-events.ts");
  return inApp(world, async ({ store }) => {
    const events = [];
    for await (const event of readEvents(store, id)) events.push(event);
    return events;
  });
}

/** As `workflow status`. */
export async function runStatusIn(world, id) {
  const { findRun } = await import("../../src/app/workflows/runs.ts");
  const { runStatus } = await import("../../src/app/workflows/status.ts");
  return inApp(world, async (app) => runStatus(app, await findRun(app, id)));
}

/** As `workflow signal`. */
export async function signalIn(world, id, name, payload = null) {
  const { findRun, sendSignal } = await import("../../src/app/workflows/runs.ts");
  await inApp(world, async (app) => sendSignal(app, await findRun(app, id), name, payload));
}
