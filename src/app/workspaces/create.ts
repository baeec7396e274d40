import { renameSync } from "node:fs";
import { dirname } from "node:path";
import type { Caller } from "../../access/roles.ts";
import { newId } from "../../base/ids.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { privateFolder } from "../../base/state-files.ts";
import { type Lock, tryLock } from "../../store/locks.ts";
import type { Store } from "../../store/store.ts";
import { projectOfSession } from "../../workspace/project.ts";
import { recordBefore } from "../audit/record.ts";
import { refuseSecrets } from "../secrets/refuse-secrets.ts";
import type { Service } from "../service/service.ts";
import { listedFolders, managedFolder } from "../service/workspaces.ts";
import { withIncoming } from "./incoming.ts";
import { getWorkspace } from "./records.ts";
import type { Source } from "./source.ts";

/** Fills an empty folder, and says with what. */
export type Fill = (folder: string) => Promise<Source>;

/** The folder is filled aside, so that a failure or a crash leaves no half workspace. */
export async function createWorkspace(service: Service, caller: Caller, name: string, fill: Fill) {
  service.runner.requireOpen();
  refuseSecrets(service.app, "name", name);
  await requireVacancy(service, caller, name);
  return withIncoming(service.app.host, async (folder) => {
    const source = service.app.redactor.value(await fill(folder));
    return service.serial.run(`workspaces of ${caller.tenant}`, async () => {
      await requireVacancy(service, caller, name);
      await publish(service, caller, { name, folder, source });
      return getWorkspace(service, caller, name);
    });
  });
}

async function publish(
  service: Service,
  caller: Caller,
  { name, folder, source }: { name: string; folder: string; source: Source },
): Promise<void> {
  const { host, store, mirror } = service.app;
  const { tenant } = caller;
  await recordBefore(service.appFor(caller), { kind: "workspace_created", tenant, name, details: source });
  const row = {
    tenant,
    name,
    id: newId(),
    source: JSON.stringify(source),
    created_at: new Date().toISOString(),
  };
  const root = managedFolder(host, row.id);
  const upload = await mirror?.workspaces.add(
    projectOfSession(host, { project: root, tenant }),
    row.id,
    folder,
  );
  privateFolder(dirname(root));
  renameSync(folder, root);
  try {
    await store.transaction().execute(async (transaction) => {
      // Another server may have taken the name meanwhile.
      await requireVacancy(service, caller, name, transaction);
      await transaction.insertInto("workspaces").values(row).execute();
      await upload?.write(transaction);
    });
  } catch (error) {
    renameSync(root, folder);
    throw error;
  }
  upload?.confirm();
}

async function requireVacancy(
  service: Service,
  caller: Caller,
  name: string,
  store: Store = service.app.store,
): Promise<void> {
  const stored = await store
    .selectFrom("workspaces")
    .select("name")
    .where("tenant", "=", caller.tenant)
    .execute();
  if (stored.some((row) => row.name === name) || listedFolders(service, caller).has(name)) {
    const message = `The project has a workspace "${name}" already.`;
    throw new Problem("conflict", message, "Choose another name, or delete that one.", { param: "name" });
  }
  if (stored.length >= LIMITS.projectWorkspaces) {
    const message = `The project has ${LIMITS.projectWorkspaces} workspaces, which is the most.`;
    throw new Problem("conflict", message, "Delete one that is no longer needed.");
  }
}

/** For a clone or an upload, of which only so many run at once: for one project, and in all. */
export function rationed(service: Service, { tenant }: Caller, fill: Fill): Fill {
  return (folder) =>
    withSlot(service, `transfer of ${tenant}`, LIMITS.projectTransfers, () =>
      withSlot(service, "transfer", LIMITS.transfers, () => fill(folder)),
    );
}

async function withSlot<T>({ app }: Service, kind: string, most: number, use: () => Promise<T>): Promise<T> {
  let lock: Lock | undefined;
  for (let slot = 0; slot < most && !lock; slot++) lock = await tryLock(app.store, `${kind} ${slot}`);
  if (!lock) {
    const message = `${most} clones and uploads are under way, which is the most.`;
    throw new Problem("rate_limited", message, "Try again shortly.", { retryAfterSeconds: 5 });
  }
  try {
    return await use();
  } finally {
    await lock.release();
  }
}
