import { AUDIT_KEY_VARIABLE } from "../../audit/given-key.ts";
import { couldHaveSigned } from "../../audit/key.ts";
import { type LossNote, lossEntry } from "../../audit/losses.ts";
import { lastCheckpoint, lastSeq } from "../../audit/rows.ts";
import { AuditTrail } from "../../audit/trail.ts";
import { trailStart } from "../../audit/verify/store.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { userName } from "../../base/user-name.ts";
import { Batch } from "../../store/batch.ts";
import { writeInstallation } from "../../store/installation.ts";
import type { Store } from "../../store/store.ts";
import { readSealed } from "../../vault/entries.ts";
import { KEY_VARIABLE } from "../../vault/master-key.ts";
import { keyIdsOf } from "../../vault/unlock.ts";
import { type App, appOn } from "../app.ts";
import { verifyTrail } from "../audit/verify.ts";
import { loadConfig } from "../config.ts";
import type { MoveOptions } from "./move.ts";
import { givenKeys, type SharedKeys } from "./shared-keys.ts";

interface Copy {
  host: Host;
  copy: Store;
  /** The folder that holds the copy. */
  scratch: string;
  to: string;
  /** The home's, which the copy's trail is to count. */
  losses: readonly LossNote[];
}

/** Checks a copy of the source's store as the source itself would, and adds what a shared store must hold. */
export async function prepareCopy(
  { host, copy, scratch, to, losses }: Copy,
  options: MoveOptions,
): Promise<void> {
  const keys = givenKeys(host);
  await requireOwnKeys(copy, keys);
  const local = { ...host, env: { ...host.env, PADDOCK_DATABASE_URL: undefined } };
  const app = await appOn(copy, local, await loadConfig(host), options.warn);
  const problem = await problemOfTrail(app, options);
  await writeInstallation(copy, {
    audit_key_id: keys.audit.id,
    master_key_id: keys.master.id,
    trail_since: (await trailStart(copy, local)) ?? new Date().toISOString(),
  });

  // Under no policy and in no real home, so that it anchors nothing that may yet be rolled back.
  const trail = new AuditTrail({ ...app, host: { ...local, home: scratch } }, new Batch(copy), app.warn);
  const before = await lastSeq(copy);
  for (const note of losses) trail.add(lossEntry(note));
  trail.add({ kind: "moved", user: userName(), target: to, reason: problem, details: { from: host.home } });
  await trail.close();
  if (((await lastCheckpoint(copy))?.seq ?? 0) <= before)
    throw new PaddockError("failed", "The move could not be recorded.", "Free some space, and try again.");
}

async function requireOwnKeys(copy: Store, { audit, master }: SharedKeys): Promise<void> {
  const vaultKeys = keyIdsOf(await readSealed(copy));
  const wrong = [
    ...(couldHaveSigned(audit, await lastCheckpoint(copy)) ? [] : [AUDIT_KEY_VARIABLE]),
    ...(vaultKeys.size === 0 || vaultKeys.has(master.id) ? [] : [KEY_VARIABLE]),
  ];
  if (wrong.length === 0) return;
  throw new PaddockError(
    "usage",
    `An installation keeps its keys when it moves, and this one has another than ${wrong.join(" and ")}.`,
    "Unset that, and give what `paddock cluster keys --from-home` then prints.",
  );
}

/** The move's own checkpoint would sign whatever it found, and the home's anchor is left behind. */
async function problemOfTrail(app: App, { unverified, signal }: MoveOptions): Promise<string | undefined> {
  const { problem, warnings } = await verifyTrail(app, { signal });
  for (const warning of warnings) app.warn(warning);
  if (!problem) return undefined;
  const message = `The audit trail does not verify. ${problem.message}`;
  if (!unverified) {
    const remedy =
      "Nothing was moved. Keep a copy of PADDOCK_HOME as evidence. --unverified moves it as it is.";
    throw new PaddockError("failed", message, remedy);
  }
  app.warn(message);
  return message;
}
