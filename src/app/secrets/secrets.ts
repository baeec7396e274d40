import { isMaskable, SECRET_LENGTH_MIN } from "../../base/redactor.ts";
import type { Secret } from "../../base/secret.ts";
import { requireSecretName } from "../../vault/entries.ts";
import { type Rotation, Vault } from "../../vault/vault.ts";
import type { App } from "../app.ts";
import { recordAlone, recordBefore } from "../audit/record.ts";

/** `readValue` is not called if the vault is locked, so that nobody types a value in vain. */
export async function setSecret(app: App, name: string, readValue: () => Promise<Secret>) {
  if (app.vault.lockedBy) throw app.vault.lockedBy;
  const value = await readValue();
  app.redactor.add(value);
  await request(app, "set", name);
  const { replaced } = await new Vault(app).set(name, value);
  await recordAlone(app, { kind: "secret_set", name, details: { replaced } });
  const redacted = isMaskable(value);
  if (!redacted) {
    app.warn(
      `${name} will not be redacted: it has fewer than ${SECRET_LENGTH_MIN} characters or is a common placeholder, and masking it would mangle ordinary text.`,
    );
  }
  return { name, replaced, redacted };
}

export async function removeSecret(app: App, name: string): Promise<void> {
  await request(app, "rm", name);
  await new Vault(app).remove(name);
  await recordAlone(app, { kind: "secret_removed", name });
}

export async function resetVault(app: App): Promise<string[]> {
  await request(app, "reset");
  const names = await new Vault(app).reset();
  await recordAlone(app, ...names.map((name) => ({ kind: "secret_removed" as const, name })));
  return names;
}

export async function rotateMasterKey(app: App): Promise<Rotation> {
  await request(app, "rotate");
  const rotation = await new Vault(app).rotate();
  const details = { secrets: rotation.secrets, key_id: rotation.keyId };
  await recordAlone(app, { kind: "master_key_rotated", details });
  return rotation;
}

/** Under `audit.required`, a change that could not be recorded is not made. */
async function request(app: App, command: "set" | "rm" | "reset" | "rotate", name?: string): Promise<void> {
  if (name !== undefined) requireSecretName(name);
  // A locked vault is about to refuse it, so there will be no change to record.
  if (app.vault.lockedBy && command !== "reset") return;
  await recordBefore(app, { kind: "vault_change_requested", name, target: command });
}
