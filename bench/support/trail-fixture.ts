// Fills the trail under $HOME with as many entries as its argument says, through the real chain.
import { entryOf } from "../../src/audit/from-event.ts";
import { AuditTrail } from "../../src/audit/trail.ts";
import { describeHost } from "../../src/base/host.ts";
import { newId } from "../../src/base/ids.ts";
import { Redactor } from "../../src/base/redactor.ts";
import type { EventBody } from "../../src/events/schema.ts";
import { NO_USAGE } from "../../src/events/usage.ts";
import { Batch } from "../../src/store/batch.ts";
import { openStore, type Store } from "../../src/store/store.ts";

const STEPS = 12;
/** The turn's start, four for each step, and a checkpoint. */
const ENTRIES_PER_SESSION = 2 + 4 * STEPS;

function eventsOfTurn(cwd: string): EventBody[] {
  const decision = { verdict: "allow" } as const;
  const usage = { ...NO_USAGE, input_tokens: 21_000, output_tokens: 140, cost_usd: 0.0651 };
  const tool = { call_id: `call_${newId()}`, name: "shell" };
  const step: EventBody[] = [
    { type: "model_call", call_id: newId(), model: "local/coder", purpose: "step", decision },
    { type: "model_result", call_id: newId(), outcome: "done", usage },
    { type: "tool_call", ...tool, input: { command: "npm test" }, summary: "npm test", decision },
    { type: "tool_result", ...tool, outcome: "done", output: "", summary: "exit code 0", duration_ms: 900 },
  ];
  const start: EventBody = {
    type: "turn_started",
    prompt: "",
    transcript: true,
    cwd,
    policy_files: [],
    workspace: "staged",
    sandbox: "bubblewrap",
  };
  return [start, ...Array<EventBody[]>(STEPS).fill(step).flat()];
}

/** Of a session itself, only what `verify` looks for is stored. */
async function addSession(store: Store, id: string, project: string) {
  const at = new Date().toISOString();
  const about = { kind: "agent", title: "", status: "completed", cancel_requested: 0 } as const;
  const session = { id, project, ...about, created_at: at, updated_at: at };
  await store.insertInto("sessions").values(session).execute();
  await store
    .insertInto("events")
    .values({ session_id: id, seq: 1, type: "turn_started", at, data: "{}" })
    .execute();
}

async function fill(entries: number) {
  const host = describeHost(process.env, process.cwd());
  const store = await openStore(host.home);
  const trail = new AuditTrail({ host, store, redactor: new Redactor() }, new Batch(store), (message) => {
    throw new Error(message);
  });
  const origin = { session: "", project: host.cwd, transcripts: true, user: () => "bench" };
  const turn = eventsOfTurn(host.cwd).flatMap((event) => entryOf(event, origin) ?? []);
  for (let made = 0; made < entries; made += ENTRIES_PER_SESSION) {
    const session = newId();
    await addSession(store, session, host.cwd);
    for (const entry of turn) trail.add({ ...entry, session });
    await trail.close();
  }
  await store.destroy();
}

fill(Number(process.argv[2]));
