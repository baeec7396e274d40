import type { Service } from "../../app/service/service.ts";
import { openIdsOfFamily } from "../../approvals/records.ts";
import { lastSeqOf } from "../../events/last-seq.ts";
import { latestTurn } from "../../sessions/turn-records.ts";
import { originAt } from "./chain.ts";
import { endOf, isAfter, OF_STATE, type Position } from "./position.ts";
import { Projection, type Update } from "./projection.ts";
import { IDLE, IN_PROGRESS } from "./show-session.ts";

/** What one subscriber is sent. All up to `after` is behind it. */
export interface Subscription {
  after: Position;
  updates: AsyncIterable<Update>;
}

const CREATED: Update = { position: [0, OF_STATE, 0], type: "created", state: IDLE };

/** Every event after a position. Only the turn that it lies in is read again. */
export function resume(service: Service, id: string, after: Position, signal: AbortSignal): Subscription {
  async function* updates() {
    if (isAfter(CREATED.position, after)) yield CREATED;
    const projection = new Projection();
    const from = await originAt(service.app.store, id, after[0]);
    for await (const event of service.feed.follow(id, from - 1, signal)) {
      yield* projection.take(event).filter(({ position }) => isAfter(position, after));
    }
  }
  return { after, updates: updates() };
}

/** Only what is new. In the middle of a turn, that is led by the earlier events without which it makes no sense. */
export async function join(service: Service, id: string, signal: AbortSignal): Promise<Subscription> {
  const { store } = service.app;
  const latest = await latestTurn(store, id);
  // While a turn has not ended, its last stored event may be a result that nobody has been shown.
  const head = latest ? (latest.last_seq ?? (await lastSeqOf(store, id)) - 1) : 0;
  const isMidTurn = latest !== undefined && (latest.last_seq === null || latest.status === "waiting");
  const from = isMidTurn ? await originAt(store, id, latest.first_seq) : head + 1;
  async function* updates() {
    const projection = new Projection();
    let lead: Update[] = [];
    for await (const event of service.feed.follow(id, from - 1, signal)) {
      const made = projection.take(event);
      if (event.seq <= head) lead = made.reduce(stillStanding, lead);
      if (event.seq >= head) for (const update of lead.splice(0)) yield await asItStands(service, id, update);
      if (event.seq > head) yield* made;
    }
  }
  return { after: endOf(from - 1), updates: updates() };
}

/** Some of a turn's questions may have been answered since it asked them. */
async function asItStands(service: Service, id: string, update: Update): Promise<Update> {
  if (update.state?.status !== "requires_action") return update;
  const open = await openIdsOfFamily(service.app.store, id);
  const required_actions = update.state.required_actions.filter(({ request_id }) =>
    open.includes(request_id),
  );
  const state = required_actions.length > 0 ? { ...update.state, required_actions } : IN_PROGRESS;
  return { ...update, type: state.status, state };
}

/** The making of a session, and its first turn if it has one. */
export function creation(service: Service, id: string, hasTurn: boolean, signal: AbortSignal): Subscription {
  const { after, updates: later } = resume(service, id, CREATED.position, signal);
  async function* updates(): AsyncGenerator<Update> {
    yield { ...CREATED, state: hasTurn ? IN_PROGRESS : IDLE };
    if (!hasTurn) return yield { position: [0, OF_STATE, 1], type: "idle", state: IDLE };
    for await (const update of later) {
      yield update;
      if (update.state === IDLE) return;
    }
  }
  return { after, updates: updates() };
}

/** Keeps the turn's `created`, the session's latest state, and the items that are open. */
function stillStanding(lead: Update[], update: Update): Update[] {
  if (update.type === "turn.item.done") return lead.filter(({ itemId }) => itemId !== update.itemId);
  if (update.state) return [...lead.filter(({ state }) => !state), update];
  if (update.itemId || update.type === "turn.created") lead.push(update);
  return lead;
}
