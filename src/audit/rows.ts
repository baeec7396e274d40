import { sql } from "kysely";
import { LIMITS } from "../base/limits.ts";
import type { Store } from "../store/store.ts";
import { KINDS } from "./line.ts";

const ROWS_PER_PAGE = 500;
/** A row numbered beyond this was never written by Paddock, and may not even fit a number. */
const SEQ_MAX = 10 ** 14;

export interface Row {
  seq: number;
  /** Empty where the row holds anything but plain ASCII of a possible length. */
  line: string;
}

const CHECKPOINT = `%Z","kind":"${KINDS.checkpoint}",%`;
const NUMBERED = sql<boolean>`seq between 1 and ${sql.lit(SEQ_MAX)}`;
const PLAIN_LINE = sql<string>`case
  when octet_length(line) <= ${sql.lit(LIMITS.auditLineBytes)} and octet_length(line) = length(line)
  then cast(line as text) else '' end`;

/** Safe to read whatever has been put in the table. It takes no parameters. */
function rows(store: Store) {
  return store.selectFrom("audit").select(["seq", PLAIN_LINE.as("line")]);
}

function newestFirst(store: Store) {
  return rows(store).where(NUMBERED).orderBy("seq", "desc");
}

export function headQuery(store: Store) {
  return newestFirst(store).limit(sql.lit(1));
}

export async function lastSeq(store: Store): Promise<number> {
  return (await headQuery(store).executeTakeFirst())?.seq ?? 0;
}

export async function firstSeq(store: Store): Promise<number> {
  return (await rows(store).where(NUMBERED).orderBy("seq").limit(1).executeTakeFirst())?.seq ?? 0;
}

export function lastCheckpoint(store: Store, upToSeq = SEQ_MAX): Promise<Row | undefined> {
  return headQuery(store)
    .where("seq", "<=", upToSeq)
    .where("audit.line", "like", CHECKPOINT)
    .executeTakeFirst();
}

export function checkpointsFrom(store: Store, seq: number, rowsMax: number): Promise<Row[]> {
  const later = rows(store).where(NUMBERED).where("seq", ">=", seq);
  return later.where("audit.line", "like", CHECKPOINT).orderBy("seq").limit(rowsMax).execute();
}

export async function hasUnnumberedRows(store: Store): Promise<boolean> {
  const strays = store.selectFrom("audit").select(sql.lit(1).as("found")).limit(1);
  const outside = strays.where((where) => where.or([where("seq", "<", 1), where("seq", ">", SEQ_MAX)]));
  return (await outside.executeTakeFirst()) !== undefined;
}

/** The rows from `first` to `last` a page at a time, so that no writer is held up. */
export async function* pagesOf(store: Store, first: number, last: number, order: "asc" | "desc" = "asc") {
  let [from, to] = [first, last];
  for (;;) {
    const range = rows(store).where("seq", ">=", from).where("seq", "<=", to);
    const page: Row[] = await range.orderBy("seq", order).limit(ROWS_PER_PAGE).execute();
    const end = page.at(-1);
    if (!end) return;
    yield page;
    if (order === "asc") from = end.seq + 1;
    else to = end.seq - 1;
  }
}
