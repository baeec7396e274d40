// What a server's project may name in a definition or a request.

import { LOCAL_TENANT, readAllowance, readTenant } from "../../access/tenants.ts";
import { bucketFoldersOf } from "../../agents/bucket-folders.ts";
import type { AgentFile } from "../../agents/schema.ts";
import { Problem } from "../../base/problem.ts";
import { covers } from "../../bucket/prefixes.ts";
import { MODEL_NAME, REPLAY_PREFIX } from "../../models/model.ts";
import type { Store } from "../../store/store.ts";

export const VAULT_REMEDY =
  "The operator can put it in the vault and allow it to the project, with `paddock projects set NAME --secrets`. Then name it under secrets.";

export async function requireAllowedSecrets(
  { store }: { store: Store },
  { tenant = LOCAL_TENANT }: { tenant?: string },
  names: readonly string[] = [],
): Promise<void> {
  if (names.length === 0 || tenant === LOCAL_TENANT) return;
  const { allowance } = await readTenant(store, tenant);
  const barred = names.find((name) => !allowance.secrets?.includes(name));
  if (barred === undefined) return;
  throw new Problem("refused", `The project may not use the secret ${barred}.`, VAULT_REMEDY, {
    param: "secrets",
  });
}

export async function requireAllowedFolders(
  store: Store,
  tenant: string,
  { bucket_folders }: AgentFile,
): Promise<void> {
  if (!bucket_folders || tenant === LOCAL_TENANT) return;
  const { bucket_read = [], bucket_write = [] } = await readAllowance(store, tenant);
  for (const { name, prefix, writes } of bucketFoldersOf(bucket_folders)) {
    const allowed = writes ? bucket_write : [...bucket_read, ...bucket_write];
    if (allowed.some((outer) => covers(outer, prefix))) continue;
    const use = writes ? "write" : "read";
    const remedy = `The operator can allow it with \`paddock projects set ${tenant} --bucket-${use}\`.`;
    throw new Problem("refused", `The project may not ${use} the prefix ${prefix}.`, remedy, {
      param: `bucket_folders.${name}`,
    });
  }
}

/** A recording is a file of the host, and a name like a path could lead elsewhere at the provider. */
export function requireNamedModel(
  { tenant = LOCAL_TENANT }: { tenant?: string },
  model: string | undefined,
): void {
  if (model === undefined || tenant === LOCAL_TENANT) return;
  if (MODEL_NAME.test(model) && !model.startsWith(REPLAY_PREFIX)) return;
  const message = "The model is not one that a request can name.";
  throw new Problem("invalid_request", message, "Give PROVIDER/MODEL, or an alias.", { param: "model" });
}
