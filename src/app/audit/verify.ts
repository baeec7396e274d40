import { existsSync, statSync } from "node:fs";
import { anchorFolder, homeAnchor, installationId } from "../../audit/anchors.ts";
import { ExportDigest, exportEnd, exportHeader } from "../../audit/export.ts";
import { auditFiles } from "../../audit/files.ts";
import { givenSeed } from "../../audit/given-key.ts";
import { givenKey, openSigningKey } from "../../audit/key.ts";
import type { Recorded } from "../../audit/recorded.ts";
import { lastCheckpoint, lastSeq } from "../../audit/rows.ts";
import { isOfSession } from "../../audit/search.ts";
import { readAnchorFolder } from "../../audit/verify/anchor-folder.ts";
import { Anchored } from "../../audit/verify/anchored.ts";
import { Endings } from "../../audit/verify/endings.ts";
import { type ExportFacts, verifyExport } from "../../audit/verify/file.ts";
import { Flaw } from "../../audit/verify/flaw.ts";
import { type PublicKey, publicHalfOf, readPublicKey } from "../../audit/verify/public-key.ts";
import { PrunedMeanwhile, verifyStore } from "../../audit/verify/store.ts";
import type { Chunks } from "../../audit/verify/text-lines.ts";
import { Walk } from "../../audit/verify/walk.ts";
import { badFile } from "../../base/config/source-text.ts";
import { ifPresent, PaddockError } from "../../base/errors.ts";
import { type Host, userPath } from "../../base/host.ts";
import { count } from "../../base/wording.ts";
import { anchorPlaces } from "../../policy/anchor-places.ts";
import type { Rule } from "../../policy/policy.ts";
import { sessionLockName } from "../../sessions/records.ts";
import { sharesStore } from "../../store/installation.ts";
import { findProject } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { loadPolicy } from "../policy/load.ts";
import { interruptible } from "./interruptible.ts";
import { sessionInTrail } from "./search.ts";

const ONE_OF_MANY =
  "This home anchors only the checkpoints that were signed here, so a cut after the last of them would not show. Set audit.anchor in the policy to a folder that every machine has.";

export interface VerifyOptions {
  publicKey?: string;
  /** Folders, beside those of the policy. */
  anchors?: readonly string[];
  signal: AbortSignal;
  /** Called each time that a check begins. What it returns is told of each sound entry. */
  watch?(): (entry: Recorded) => void;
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
  /** How many are gone from the start, with a marker. */
  pruned_entries: number;
  partial: boolean;
  problem?: { message: string; entry?: number; line?: number; other_key?: true };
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
    return verifyExport(chunks, walk, options.watch?.());
  });
}

export async function verifyTrail(app: App, options: VerifyOptions): Promise<Verification> {
  for (;;) {
    try {
      return await verifyOnce(app, options);
    } catch (error) {
      if (!(error instanceof PrunedMeanwhile)) throw error;
    }
  }
}

function verifyOnce(app: App, options: VerifyOptions): Promise<Verification> {
  const walk = walkFor(app.host, options);
  const warnings: string[] = [];
  return verification(walk, warnings, async () => {
    for await (const _page of checkedPages(app, walk, options, warnings));
    if (options.publicKey !== undefined && walk.checkpoints === 0) {
      throw new Flaw("It holds nothing that the given key signed. To check an export, name its file.");
    }
    return {};
  });
}

/** The trail as JSON Lines, in pieces. It is verified on the way, and signed only if all of it holds. */
export async function* exportTrail(app: App, sessionId: string | undefined, signal: AbortSignal) {
  const session = sessionId === undefined ? undefined : await sessionInTrail(app, sessionId);
  const signer = await openSigningKey(app.host, app.store);
  const walk = walkFor(app.host, { signal });
  const digest = new ExportDigest();
  const warnings: string[] = [];
  try {
    yield digest.add(exportHeader(session));
    for await (const page of checkedPages(app, walk, { signal }, warnings)) {
      const wanted = page.filter(({ entry }) => session === undefined || isOfSession(entry, session));
      yield wanted.map(({ text }) => digest.add(text)).join("");
    }
  } catch (error) {
    if (!(error instanceof Flaw)) throw error;
    const message = `The export was not signed, because the trail does not verify. ${error.message}`;
    throw new PaddockError("failed", message, "`paddock audit show --all --json` prints it as it is.");
  }
  if (walk.unsigned > 0) {
    warnings.push(`No checkpoint covered the last ${count(walk.unsigned, "record")}, signed here as found.`);
  }
  for (const warning of [...warnings, ...lossWarnings(walk)]) app.warn(warning);
  yield `${exportEnd(walk.last, digest, signer)}\n`;
}

/** Every check of the store, for `verify` and `export` alike. The whole holds only if this runs to its end. */
async function* checkedPages(app: App, walk: Walk, options: VerifyOptions, warnings: string[]) {
  const { privateKey, faultNote } = auditFiles(app.host.home);
  const see = options.watch?.();
  const endings = await expectedEndings(app);
  const unanchored = await readAnchors(app, walk, options, warnings);
  for await (const page of interruptible(verifyStore(app.store, app.host, walk), options.signal)) {
    for (const { entry } of page) {
      endings.see(entry);
      see?.(entry);
    }
    yield page;
  }
  if (walk.entries === 0) return;
  endings.requireSigned();
  const anchor = homeAnchor(app.host, walk.key?.id);
  if (unanchored.includes(anchor)) endings.requireNone(anchor);
  warnings.push(...unanchored.map((place) => `${place} anchors none of this trail, so it shows no cut.`));
  if (!existsSync(privateKey) && !givenSeed(app.host.env))
    warnings.push(`${privateKey} is missing, so nothing new can be signed.`);
  if (existsSync(faultNote)) warnings.push("The last command could not sign or anchor its checkpoint.");
}

/** Read in this order, and before the anchors, so that a session that ends meanwhile raises no alarm. */
async function expectedEndings({ host, store }: App): Promise<Endings> {
  // A store that has lost its table is reported by the walk.
  const last = await lastSeq(store).catch(() => 0);
  // A killed process leaves its lock behind.
  const locks = new Set((await store.selectFrom("locks").select("name").execute()).map(({ name }) => name));
  // A shared trail's key is never missing, and one home's note says nothing of the others' results.
  const hadFault = !sharesStore(host) && existsSync(auditFiles(host.home).faultNote);
  return new Endings(
    ({ seq, session = "" }) => !hadFault && seq <= last && !locks.has(sessionLockName(session)),
  );
}

function walkFor(host: Host, options: VerifyOptions): Walk {
  return new Walk(keyFor(host, options), new Anchored());
}

function lossWarnings({ lost }: Walk): string[] {
  return lost > 0 ? [`${count(lost, "record")} could not be written to the trail.`] : [];
}

function keyFor(host: Host, { publicKey }: VerifyOptions): PublicKey | undefined {
  if (publicKey !== undefined) return readPublicKey(userPath(host, publicKey));
  const given = givenKey(host.env);
  if (given) return publicHalfOf(given);
  const own = auditFiles(host.home).publicKey;
  return existsSync(own) ? readPublicKey(own) : undefined;
}

/** Returns the places that should have held anchors, and held none. */
async function readAnchors(
  app: App,
  walk: Walk,
  options: VerifyOptions,
  warnings: string[],
): Promise<string[]> {
  const { host } = app;
  const installation = installationId(host);
  const empty: string[] = [];
  const places = anchorPlaces(await policyAnchors(app, warnings));
  const folders = places.folders.map((rule) => anchorFolder(rule, host));
  for (const rule of places.servers) await readServerAnchor(app, rule, walk, options, warnings);
  for (const folder of folders) {
    if ((await readAnchorFolder(walk.anchored, folder, walk.key?.id, installation)) === 0) empty.push(folder);
  }
  await readNamedAnchors(host, walk, options, installation);
  const anchor = homeAnchor(host, walk.key?.id);
  const atHome = await walk.anchored.read(anchor);
  // One of many homes has only the checkpoints that were signed there. All must hold, but it may have none.
  if (atHome === 0 && !sharesStore(host)) empty.push(anchor);
  if (sharesStore(host) && folders.length + places.servers.length === 0 && !options.anchors?.length)
    warnings.push(ONE_OF_MANY);
  return empty;
}

async function readServerAnchor(
  app: App,
  rule: Rule,
  walk: Walk,
  { signal }: VerifyOptions,
  warnings: string[],
) {
  const { ServerAnchor } = await import("../team/server-anchor.ts");
  try {
    const server = new ServerAnchor(app, rule);
    const anchoredSeq = await server.readInto(walk.anchored, walk.key?.id, signal);
    const latest = await lastCheckpoint(app.store).catch(() => undefined);
    if (!latest || latest.seq <= anchoredSeq) return;
    const lack = anchoredSeq === 0 ? "none of this trail" : `nothing after entry ${anchoredSeq}`;
    warnings.push(`${server.url} anchors ${lack}. Run \`paddock audit anchors send\`.`);
  } catch (error) {
    if (error instanceof Flaw || !(error instanceof PaddockError) || signal.aborted) throw error;
    warnings.push(`The trail was not checked against ${rule.value}. ${error.message}`);
  }
}

async function policyAnchors(app: App, warnings: string[]): Promise<Rule[]> {
  try {
    const { policy } = await loadPolicy(app, findProject(app.host));
    return policy.audit.anchors;
  } catch (error) {
    if (!(error instanceof PaddockError)) throw error;
    warnings.push(`The policy cannot be read, so its anchors were not checked. ${error.message}`);
    return [];
  }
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
    const { message, entry, line, isOtherKey } = error;
    return { problem: { message, entry, line, other_key: isOtherKey } };
  });
  warnings.push(...lossWarnings(walk));
  return {
    ok: !("problem" in outcome),
    key: walk.key?.id ?? null,
    entries: walk.entries,
    checkpoints: walk.checkpoints,
    anchored_checkpoints: walk.anchored.matched,
    unsigned_entries: walk.unsigned,
    lost_entries: walk.lost,
    pruned_entries: Math.min(walk.start.seq, walk.pruned.seq),
    partial: walk.allowsGaps,
    ...outcome,
    warnings,
  };
}
