import { sign } from "@octokit/webhooks-methods";
import { Webhook } from "standardwebhooks";
import { trustIn } from "./in-process.ts";
import { storeSecrets, withStore } from "./vault.ts";
import { cel, writeWorkflow } from "./workflows.ts";
import { World } from "./world.ts";

export const HOOK = "whsec_dGVzdC1zaWduaW5nLWtleS0wMTIzNDU2Nzg5";
const EVERY_SECOND = "* * * * * *";

/** A workflow that is given its trigger's whole `event`, as the input of that name. */
export function onEvent(kind, trigger = {}, step = { set: 1 }) {
  const usual = kind === "webhook" ? { secret: "HOOK" } : { cron: EVERY_SECOND, overlap: "allow" };
  return {
    inputs: { event: { type: "object" } },
    on: { [kind]: { ...usual, inputs: { event: cel("event") }, ...trigger } },
    steps: [{ id: "only", ...step }],
  };
}

export const trust = trustIn;

/** With these workflow files, by name, and the secret `HOOK`. */
export async function worldWith(workflows, { isTrusted = true } = {}) {
  const world = new World();
  for (const [name, definition] of Object.entries(workflows)) writeWorkflow(world, definition, name);
  await storeSecrets(world, { HOOK });
  if (isTrusted) await trust(world);
  return world;
}

export async function byGitHub(id, body = "{}", secret = HOOK) {
  const headers = {
    "x-github-delivery": id,
    "x-github-event": "issues",
    "x-hub-signature-256": await sign(secret, body),
  };
  return { body, headers };
}

export function byStandard(id, body = "{}", { secret = HOOK, at = new Date() } = {}) {
  const headers = {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(at / 1000)),
    "webhook-signature": new Webhook(secret).sign(id, at, body),
  };
  return { body, headers };
}

/** `to` is `PROJECT/WORKFLOW`. */
export function deliver(server, to, { body, headers }, moreHeaders = {}) {
  return server.request("POST", `/api/webhooks/${to}`, {
    key: null,
    body,
    headers: { ...headers, ...moreHeaders },
  });
}

/** The stored runs of one workflow, or of all, oldest first. */
export async function runsIn(world, workflow = undefined) {
  const rows = await withStore(world, ({ store }) =>
    store
      .selectFrom("runs")
      .innerJoin("sessions", "sessions.id", "runs.id")
      .innerJoin("run_starts", "run_starts.id", "runs.id")
      .select(["runs.id", "workflow", "trigger", "status", "tenant", "project", "inputs"])
      .orderBy("created_at")
      .execute(),
  );
  const wanted = rows.filter((row) => row.workflow === (workflow ?? row.workflow));
  return wanted.map(({ inputs, ...row }) => ({ ...row, ...JSON.parse(inputs) }));
}

/** The audit trail's entries whose kind begins so. */
export async function audited(world, kind) {
  const rows = await withStore(world, ({ store }) =>
    store.selectFrom("audit").select("line").orderBy("seq").execute(),
  );
  const entries = rows.map(({ line }) => JSON.parse(line));
  return entries.filter((entry) => entry.kind?.startsWith(kind));
}
