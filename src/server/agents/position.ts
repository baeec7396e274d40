/**
 * The place of an event of this API. `seq` is that of the log's event, which may make several: those of items,
 * and then those of the turn and the session. Each group is counted by itself, so that the terminal events
 * keep their places where the store has none of the text.
 */
export type Position = readonly [seq: number, group: number, index: number];

export const [OF_ITEMS, OF_STATE] = [0, 1];

/** Before even the session's `created`. */
const START: Position = [0, OF_ITEMS, 0];

/** After all that this event of the log makes. */
export function endOf(seq: number): Position {
  return [seq, OF_STATE + 1, 0];
}

export function isAfter(a: Position, b: Position): boolean {
  return (a[0] - b[0] || a[1] - b[1] || a[2] - b[2]) > 0;
}

export function eventId(sessionId: string, position: Position): string {
  return ["evt", sessionId, ...position].join("_");
}

/** An error's id has a tail that makes it unique. `0` is the start. */
export function positionOf(sessionId: string, id: string): Position | undefined {
  if (id === "0") return START;
  const [, session, seq, group, index] = /^evt_([a-z\d]+)_(\d{1,15})_(\d)_(\d{1,9})(?:_\w+)?$/.exec(id) ?? [];
  return session === sessionId ? [Number(seq), Number(group), Number(index)] : undefined;
}
