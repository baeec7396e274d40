import { existsSync, statSync } from "node:fs";
import { anchorFolder, installationId } from "../audit/anchors.ts";
import { ExportDigest, exportEnd, exportHeader } from "../audit/export.ts";
import { auditFiles } from "../audit/files.ts";
import { openSigningKey } from "../audit/key.ts";
import { readAnchorFolder } from "../audit/verify/anchor-folder.ts";
import { Anchored } from "../audit/verify/anchored.ts";
import { type ExportFacts, verifyExport } from "../audit/verify/file.ts";
import { Flaw } from "../audit/verify/flaw.ts";
import { type PublicKey, readPublicKey } from "../audit/verify/public-key.ts";
import { verifyStore } from "../audit/verify/store.ts";
import type { Chunks } from "../audit/verify/text-lines.ts";
import { Walk } from "../audit/verify/walk.ts";
import { badFile } from "../base/config/source-text.ts";
import { ifPresent, PaddockError } from "../base/errors.ts";
import { type Host, userPath } from "../base/host.ts";
import { count } from "../base/wording.ts";
import { findSession } from "../sessions/records.ts";
import { findProject } from "../workspace/project.ts";
import type { App } from "./app.ts";
import { interruptible } from "./interruptible.ts";
import { loadPolicy } from "./load-policy.ts";

export interface VerifyOptions {
  publicKey?: string;
  /** Folders, beside those of the policy. */
  anchors?: readonly string[];
  signal: AbortSignal;
}

/** The counts are of what was found sound, so with a problem they stop where it is. */
export interface Verification extends Partial<ExportFacts> {
  ok: boolean;
  key: string | null;
  entries: number;
  checkpoints: number;
  anchored_checkpoints: number;
  unsigned_entries: number;
  lost_entries: number;
  partial: boolean;
  problem?: { message: string; entry?: number; line?: number };
  warnings: string[];
}

/** It needs no store, config or private key, and writes nothing. */
export async function verifyFile(host: Host, chunks: Chunks, options: VerifyOptions): Promise<Verification> {
  const key = keyFor(host, options);
  if (!key) {
    const remedy =
      "Give --public-key FILE, with the output of `paddock audit key` where the export was made.";
    throw new PaddockError("usage", "This installation has no audit key to verify the file with.", remedy);
  }
  const walk = new Walk(key, new Anchored());
  return verification(walk, [], async () => {
    await readNamedAnchors(host, walk, options);
    return verifyExport(chunks, walk);
  });
}

export function verifyTrail(app: App, options: VerifyOptions): Promise<Verification> {
  const walk = new Walk(keyFor(app.host, options), new Anchored());
  const warnings: string[] = [];
  return verification(walk, warnings, async () => {
    const unanchored = await readAnchors(app, walk, options);
    for await (const _page of interruptible(verifyStore(app.store, app.host.home, walk), options.signal));
    if (walk.entries === 0) return {};
    warnings.push(...unanchored.map((place) => `${place} anchors none of this trail, so it shows no cut.`));
    const { privateKey } = auditFiles(app.host.home);
    if (!existsSync(privateKey)) warnings.push(`${privateKey} is missing, so nothing new can be signed.`);
    return {};
  });
}

/** The trail as JSON Lines, in pieces. It is verified on the way, and signed only if all of it holds. */
export async function* exportTrail(app: App, sessionId: string | undefined, signal: AbortSignal) {
  const session = sessionId === undefined ? undefined : (await findSession(app.store, sessionId)).id;
  const signer = await openSigningKey(app.host.home, app.store);
  const walk = new Walk(keyFor(app.host, { signal }), new Anchored());
  const digest = new ExportDigest();
  try {
    await readAnchors(app, walk, { signal });
    yield digest.add(exportHeader(session));
    for await (const page of interruptible(verifyStore(app.store, app.host.home, walk), signal)) {
      const wanted = page.filter(({ entry }) => session === undefined || entry.session === session);
      yield wanted.map(({ text }) => digest.add(text)).join("");
    }
  } catch (error) {
    if (!(error instanceof Flaw)) throw error;
    const message = `The export was not signed, because the trail does not verify. ${error.message}`;
    throw new PaddockError("failed", message, "`paddock audit show --all --json` prints it as it is.");
  }
  yield `${exportEnd(walk.last, digest, signer)}\n`;
}

function keyFor(host: Host, { publicKey }: VerifyOptions): PublicKey | undefined {
  if (publicKey !== undefined) return readPublicKey(userPath(host, publicKey));
  const own = auditFiles(host.home).publicKey;
  return existsSync(own) ? readPublicKey(own) : undefined;
}

/** Returns the places that should have held anchors, and held none. */
async function readAnchors(app: App, walk: Walk, options: VerifyOptions): Promise<string[]> {
  const { host } = app;
  const installation = installationId(host);
  const { policy } = await loadPolicy(app, findProject(host));
  const empty: string[] = [];
  for (const folder of policy.audit.anchors.map((rule) => anchorFolder(rule, host))) {
    if ((await readAnchorFolder(walk.anchored, folder, walk.key?.id, installation)) === 0) empty.push(folder);
  }
  await readNamedAnchors(host, walk, options, installation);
  const { anchor } = auditFiles(host.home);
  if ((await walk.anchored.read(anchor)) === 0) empty.push(anchor);
  return empty;
}

async function readNamedAnchors(
  host: Host,
  walk: Walk,
  { anchors = [] }: VerifyOptions,
  installation?: string,
) {
  for (const folder of anchors.map((name) => userPath(host, name))) {
    if (!ifPresent(() => statSync(folder))?.isDirectory())
      throw badFile(folder, "no such folder.", "Check the path.");
    if ((await readAnchorFolder(walk.anchored, folder, walk.key?.id, installation)) > 0) continue;
    throw new Flaw(`${folder} holds no anchor that was made with this key.`);
  }
}

async function verification(
  walk: Walk,
  warnings: string[],
  check: () => Promise<Partial<ExportFacts>>,
): Promise<Verification> {
  const outcome = await check().catch((error) => {
    if (!(error instanceof Flaw)) throw error;
    return { problem: { message: error.message, entry: error.entry, line: error.line } };
  });
  if (walk.lost > 0) warnings.push(`${count(walk.lost, "record")} could not be written to the trail.`);
  return {
    ok: !("problem" in outcome),
    key: walk.key?.id ?? null,
    entries: walk.entries,
    checkpoints: walk.checkpoints,
    anchored_checkpoints: walk.anchored.matched,
    unsigned_entries: walk.unsigned,
    lost_entries: walk.lost,
    partial: walk.allowsGaps,
    ...outcome,
    warnings,
  };
}
