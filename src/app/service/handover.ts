// How a turn gets from the server that accepts it to the worker that runs it: through the store, and nothing else.
import * as z from "zod";
import type { Caller } from "../../access/roles.ts";
import { asProblem } from "../../base/problem.ts";
import { readPage } from "../../events/read-events.ts";
import { queueFull } from "../../sessions/fair-queue.ts";
import { awaitsWorker, findTurn, type Turn, type TurnStatus } from "../../sessions/turn-records.ts";
import type { Store } from "../../store/store.ts";
import { holdSoon } from "../review/choose-work.ts";
import { removeSession } from "../sessions/remove-session.ts";
import { planTurn } from "./plan-turn.ts";
import type { Launch } from "./runner.ts";
import type { Service } from "./service.ts";
import { getSession, storeDraft } from "./sessions.ts";
import { busy } from "./turn-errors.ts";
import { logAcceptance, newTurn } from "./turn-log.ts";

/** Those who run a server's turns. */
export interface Workers {
  /** How many turns they can run at once. */
  slots(store: Store): Promise<number>;
  /** It neither waits nor fails: the turn is in the store, and is offered until the engine has it. */
  offer(turn: Turn): void;
  /** Resolves when no client of this process is following a turn that they have yet to end. */
  untilUnfollowed(deadline: AbortSignal): Promise<void>;
}

const handoverSchema = z.object({ requestId: z.string().optional(), traceparent: z.string().optional() });

/** Accepts a turn under the same checks as one that this process would run, and leaves it queued. */
export async function handOver(service: Service, workers: Workers, launch: Launch): Promise<Turn> {
  const { caller, session: draft } = launch;
  const requireRoom = (store: Store) => requireRoomInQueue(service, workers, store, caller);
  // Before there is a session, which a refusal would have to remove.
  await requireRoom(service.app.store);
  const app = await service.appForTurn(caller, draft.project);
  let session = launch.isStored ? await holdSoon(app, draft.id) : undefined;
  let turn: Turn;
  try {
    const job = await planTurn(service, app, { ...launch, signal: new AbortController().signal });
    session ??= await storeDraft(app, draft);
    const handover = JSON.stringify(app.redactor.value(handoverSchema.parse(caller)));
    turn = { ...newTurn(app, session, launch), handover };
    await logAcceptance(app, session, turn, { ...launch, revision: job.agent.stored?.revision, requireRoom });
  } catch (error) {
    // Another request has taken the last place.
    if (session && !launch.isStored && asProblem(error).code === "queue_full")
      await removeSession(app, session);
    throw error;
  } finally {
    await session?.release();
  }
  service.feed.wake(draft.id);
  workers.offer(turn);
  return turn;
}

/** A turn that is queued while a slot is free is on its way there, and does not count as waiting. */
async function requireRoomInQueue({ settings }: Service, workers: Workers, store: Store, { tenant }: Caller) {
  const queued = await queuedByTenant(store);
  const own = queued.get(tenant) ?? 0;
  if (own < settings.max_queued) return;
  const slots = await workers.slots(store);
  const all = [...queued.values()].reduce((sum, count) => sum + count, await countRunning(store));
  const waiting = Math.min(own, all - slots);
  if (waiting >= settings.max_queued) throw queueFull(slots, waiting);
}

export async function queuedByTenant(store: Store): Promise<Map<string, number>> {
  const rows = await countTurns(store, "queued").select("tenant").groupBy("tenant").execute();
  return new Map(rows.map(({ tenant, count }) => [tenant, Number(count)]));
}

/** On all the workers together. */
export async function countRunning(store: Store): Promise<number> {
  return Number((await countTurns(store, "running").executeTakeFirstOrThrow()).count);
}

function countTurns(store: Store, status: TurnStatus) {
  const handedOver = store.selectFrom("turns").where("status", "=", status).where("handover", "is not", null);
  return handedOver.select(({ fn }) => fn.countAll().as("count"));
}

/** Its permissions were checked when the turn was accepted. */
export function callerOfTurn({ tenant, actor, handover }: Turn): Caller {
  return { tenant, actor, roles: [], ...handoverSchema.parse(JSON.parse(handover ?? "{}")) };
}

/** Holds the session of a turn that awaits a worker, and reads back what was asked. */
export async function holdHandedOver(service: Service, turn: Turn) {
  const { store } = service.app;
  const caller = callerOfTurn(turn);
  const record = await getSession(service, caller, turn.session_id);
  const app = await service.appForTurn(caller, record.project);
  const session = await holdSoon(app, record.id);
  try {
    const now = await findTurn(store, turn.id);
    const [acceptance] = await readPage(store, record.id, { afterSeq: turn.first_seq - 1, rowsMax: 1 });
    // It was cancelled meanwhile, or another worker was quicker.
    if (!now || !awaitsWorker(now) || acceptance?.type !== "turn_accepted") throw busy(record.id);
    const plan = { caller, session: record, isStored: true, prompt: acceptance.prompt, terms: turn.terms };
    return { app, session, acceptance, plan };
  } catch (error) {
    await session.release();
    throw error;
  }
}
