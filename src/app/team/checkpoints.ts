// A server takes a person's checkpoints. It only ever adds to its copies, and only what continues them.
import type { Person } from "../../access/people.ts";
import type { Caller } from "../../access/roles.ts";
import type { Copies, Delivery, Receipt } from "../../audit/delivery.ts";
import { keyId } from "../../audit/key.ts";
import { KINDS, type Line, linkOf, signedPart } from "../../audit/line.ts";
import { type PublicKey, publicKeyIn } from "../../audit/verify/public-key.ts";
import { dayOf } from "../../base/day.ts";
import { newId } from "../../base/ids.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { fieldsOf, parseJson } from "../../models/fields.ts";
import type { Store } from "../../store/store.ts";
import type { App } from "../app.ts";
import { recordAlone } from "../audit/record.ts";
import { type AnchorRecord, type Conflict, linesAfter, openAnchorsOf } from "./anchors.ts";
import { personOf } from "./people.ts";

const CONFLICT_REMEDY =
  "Run `paddock audit verify`. If the trail was replaced on purpose, an administrator can retire the old one with `paddock audit anchors retire`.";

interface Sent {
  who: Person;
  installation: string;
  key: PublicKey;
  lines: Line[];
}

interface Outcome {
  /** As it was found, or first made. */
  anchor?: AnchorRecord;
  isNew?: boolean;
  lastSeq: number;
  conflict?: Omit<Conflict, "at">;
}

export async function receive(app: App, caller: Caller, delivery: Delivery): Promise<Receipt> {
  const { installation } = delivery;
  const who = await personOf(app.store, caller);
  const key = publicKeyIn(delivery.public_key);
  if (!key) throw invalid("public_key", "is not an Ed25519 public key in PEM form");
  const sent = { who, installation, key, lines: checkedLines(delivery.checkpoints, key) };
  // Under the write lock, so that two servers cannot each take one branch of a fork.
  const { anchor, isNew, lastSeq, conflict } = await app.store
    .transaction()
    .execute((transaction) => append(transaction, sent));
  const details = { person: who.person, installation, signer: key.id };
  const about = { tenant: who.tenant, name: anchor?.id, details };
  if (isNew) await recordAlone(app, { kind: "anchor_opened", ...about });
  if (!conflict) return { last_seq: lastSeq };
  // The laptop will send the same after each command.
  if (!anchor?.conflict) {
    await recordAlone(app, { kind: "anchor_conflict", ...about, verdict: "deny", reason: conflict.reason });
    app.warn(`The audit trail of ${who.person} conflicts with ${anchor?.id}: ${conflict.reason}.`);
  }
  const message = `The trail does not continue the server's copy, ${anchor?.id}: ${conflict.reason}.`;
  throw new Problem("conflict", message, CONFLICT_REMEDY);
}

export async function readCopies(
  store: Store,
  caller: Caller,
  { installation, after }: { installation: string; after: number },
): Promise<Copies> {
  const own = await openAnchorsOf(store, await personOf(store, caller));
  const anchor = own.find((each) => each.installation === installation);
  if (!anchor) return { key: null, checkpoints: [], next: null };
  const page = await linesAfter(store, anchor, after);
  const last = page.at(-1)?.seq ?? anchor.last_seq;
  const next = last < anchor.last_seq ? last : null;
  return { key: keyId(anchor.public_key), checkpoints: page.map(({ line }) => line), next };
}

function invalid(param: string, problem: string): Problem {
  const remedy = "Send the lines of the trail as they are, with the key that signed them.";
  return new Problem("invalid_request", `${param} ${problem}.`, remedy, { param });
}

function checkedLines(texts: readonly string[], key: PublicKey): Line[] {
  let lastSeq = 0;
  return texts.map((text, index) => {
    const link = /^[ -~]+$/.test(text) ? linkOf(text) : undefined;
    const { kind, key: signer, sig } = fieldsOf(parseJson(text));
    const param = `checkpoints.${index}`;
    if (!link || kind !== KINDS.checkpoint) throw invalid(param, "is not a checkpoint, or was changed");
    if (signer !== key.id || !key.signed(signedPart(text), String(sig)))
      throw invalid(param, "was not signed by that key");
    if (link.seq <= lastSeq) throw invalid(param, "is out of order");
    lastSeq = link.seq;
    return { ...link, text };
  });
}

async function append(transaction: Store, sent: Sent): Promise<Outcome> {
  const own = await openAnchorsOf(transaction, sent.who);
  const found = own.find(({ installation }) => installation === sent.installation);
  if (!found && sent.lines.length === 0) return { lastSeq: 0 };
  const anchor = found ?? (await open(transaction, sent, own.length));
  const update = transaction.updateTable("anchors").where("id", "=", anchor.id);
  const now = new Date().toISOString();

  const conflict = await conflictWith(transaction, anchor, sent);
  if (conflict) {
    if (!anchor.conflict) await update.set({ conflict: JSON.stringify({ at: now, ...conflict }) }).execute();
    return { anchor, lastSeq: anchor.last_seq, conflict };
  }
  const fresh = sent.lines.filter(({ seq }) => seq > anchor.last_seq);
  const last = fresh.at(-1);
  if (!last) return { anchor, lastSeq: anchor.last_seq };
  const earlier = anchor.updated_at.startsWith(dayOf(Date.now())) ? anchor.checkpoints_that_day : 0;
  if (earlier + fresh.length > LIMITS.anchorDayCheckpoints) {
    const message = `This installation has sent ${LIMITS.anchorDayCheckpoints} checkpoints today.`;
    throw new Problem("limit", message, "The rest are sent after midnight UTC.");
  }
  const rows = fresh.map(({ seq, text }) => ({ anchor_id: anchor.id, seq, line: text }));
  await transaction.insertInto("anchor_lines").values(rows).execute();
  const counts = {
    checkpoints: anchor.checkpoints + fresh.length,
    checkpoints_that_day: earlier + fresh.length,
  };
  await update.set({ ...counts, last_seq: last.seq, updated_at: now }).execute();
  return { anchor, isNew: !found, lastSeq: last.seq };
}

async function open(
  transaction: Store,
  { who, installation, key }: Sent,
  held: number,
): Promise<AnchorRecord> {
  if (held >= LIMITS.personAnchors) {
    const message = `${who.person} has ${LIMITS.personAnchors} installations.`;
    throw new Problem("limit", message, "An administrator can retire some.");
  }
  const now = new Date().toISOString();
  const anchor = {
    id: `anchor_${newId()}`,
    ...who,
    installation,
    public_key: key.pem,
    last_seq: 0,
    checkpoints: 0,
    checkpoints_that_day: 0,
    conflict: null,
    created_at: now,
    updated_at: now,
    retired_at: null,
  };
  await transaction.insertInto("anchors").values(anchor).execute();
  return anchor;
}

/** What is sent may overlap the copies, since processes send side by side. Where it does, the two must be the same. */
async function conflictWith(transaction: Store, anchor: AnchorRecord, { key, lines }: Sent) {
  if (keyId(anchor.public_key) !== key.id) {
    return { reason: `it is signed by another key, ${key.id}`, line: lines.at(-1)?.text ?? null };
  }
  const [first] = lines;
  if (!first) return undefined;
  const copies = await linesAfter(transaction, anchor, first.seq - 1);
  for (const [index, { seq, text }] of lines.entries()) {
    const copy = copies[index];
    if (!copy || copy.line === text) continue;
    const reason =
      seq < copy.seq
        ? `it has gone back to entry ${seq}, from ${anchor.last_seq}`
        : `its entry ${copy.seq} is not the checkpoint that was sent before`;
    return { reason, line: text };
  }
  return undefined;
}
