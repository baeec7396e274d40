// The trails that a server anchors, as its administrators see them.
import type { Person } from "../../access/people.ts";
import { anchorName } from "../../audit/anchors.ts";
import { keyId } from "../../audit/key.ts";
import { LIMITS } from "../../base/limits.ts";
import { notFound } from "../../base/problem.ts";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import { changeAccess } from "../access/change-access.ts";
import type { App } from "../app.ts";

export type AnchorRecord = Tables["anchors"];

export interface Conflict {
  at: string;
  reason: string;
  /** The checkpoint that showed it. */
  line: string | null;
}

/** The oldest first. With no tenant, those of all. */
export function listAnchors(store: Store, tenant?: string): Promise<AnchorRecord[]> {
  const all = store.selectFrom("anchors").selectAll().orderBy("created_at").orderBy("id");
  return (tenant === undefined ? all : all.where("tenant", "=", tenant)).execute();
}

/** Those that still take checkpoints. */
export function openAnchorsOf(store: Store, { tenant, person }: Person): Promise<AnchorRecord[]> {
  const open = store.selectFrom("anchors").selectAll().where("retired_at", "is", null);
  return open.where("tenant", "=", tenant).where("person", "=", person).execute();
}

export async function findAnchor(store: Store, id: string): Promise<AnchorRecord | undefined> {
  return store.selectFrom("anchors").selectAll().where("id", "=", id).executeTakeFirst();
}

export async function getAnchor(store: Store, id: string, tenant: string): Promise<AnchorRecord> {
  const anchor = await findAnchor(store, id);
  if (anchor?.tenant !== tenant) throw notFound("anchor", id);
  return anchor;
}

/** As the API and `--json` give it. */
export function showAnchor(anchor: AnchorRecord) {
  const { id, tenant, conflict, checkpoints_that_day: _, ...rest } = anchor;
  return {
    id,
    project: tenant,
    status: statusOf(anchor),
    key: keyId(anchor.public_key),
    ...rest,
    conflict: conflict === null ? null : (JSON.parse(conflict) as Conflict),
  };
}

function statusOf({ retired_at, conflict }: AnchorRecord): "active" | "conflict" | "retired" {
  if (retired_at) return "retired";
  return conflict ? "conflict" : "active";
}

/** Under this name in a folder, `audit verify --anchor` reads an export. */
export function fileNameOf({ installation, public_key }: AnchorRecord): string {
  return anchorName(installation, keyId(public_key));
}

export function linesAfter(store: Store, { id }: AnchorRecord, seq: number) {
  const lines = store.selectFrom("anchor_lines").select(["seq", "line"]).where("anchor_id", "=", id);
  return lines.where("seq", ">", seq).orderBy("seq").limit(LIMITS.anchorPageCheckpoints).execute();
}

export async function* exportAnchor(store: Store, anchor: AnchorRecord): AsyncGenerator<Buffer> {
  for (let after = 0; ; ) {
    const page = await linesAfter(store, anchor, after);
    const last = page.at(-1);
    if (!last) return;
    yield Buffer.from(page.map(({ line }) => `${line}\n`).join(""));
    after = last.seq;
  }
}

/** To retire one again changes nothing. */
export async function retireAnchor(app: App, anchor: AnchorRecord): Promise<AnchorRecord> {
  if (anchor.retired_at) return anchor;
  const { id, tenant, person, installation } = anchor;
  const retired_at = new Date().toISOString();
  const entry = { kind: "anchor_retired" as const, tenant, name: id, details: { person, installation } };
  await changeAccess(app, entry, () =>
    app.store.updateTable("anchors").set({ retired_at }).where("id", "=", id).execute(),
  );
  return { ...anchor, retired_at };
}
