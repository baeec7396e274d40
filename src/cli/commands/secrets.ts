import { withApp } from "../../app/app.ts";
import { removeSecret, resetVault, rotateMasterKey, setSecret } from "../../app/secrets/secrets.ts";
import { PaddockError, withRemedy } from "../../base/errors.ts";
import { count } from "../../base/wording.ts";
import { listSecrets, requireSecretName } from "../../vault/entries.ts";
import { KEY_VARIABLE } from "../../vault/master-key.ts";
import type { CommandContext } from "../context.ts";
import { readSecret } from "../read-secret.ts";
import { named } from "../terminal.ts";
import { localTime } from "../views/format.ts";
import { showTable } from "../views/table.ts";

interface Flags {
  json?: boolean;
}

export async function set(context: CommandContext, words: readonly string[], flags: Flags): Promise<number> {
  const [name = "", ...others] = words;
  if (others.some((word) => word !== "-") || name.includes("=")) {
    throw new PaddockError(
      "usage",
      "`secrets set` takes only a name: a value given as an argument would show in the shell's history and the process list. Nothing was stored.",
      "Run `paddock secrets set NAME` and type the value, or pipe it in.",
    );
  }
  requireSecretName(name);
  const report = await withApp(context.host, context.warn, (app) =>
    setSecret(app, name, () => readSecret(name, context)),
  );
  const { out } = context.terminal;
  if (flags.json) out.json(report);
  else out.line(`${report.replaced ? "Replaced" : "Stored"} ${name}.`);
  return 0;
}

export async function list({ host, warn, terminal: { out } }: CommandContext, flags: Flags): Promise<number> {
  const secrets = await withApp(host, warn, (app) => {
    const { problem } = app.vault;
    if (problem) app.warn(withRemedy(problem));
    return listSecrets(app.store);
  });
  if (flags.json) out.json(secrets);
  else if (secrets.length === 0)
    out.line("The vault is empty. Add a secret with `paddock secrets set NAME`.");
  else {
    showTable(out, secrets, [
      ["NAME", ({ name }) => name],
      ["CREATED", ({ created_at }) => localTime(created_at)],
      ["UPDATED", ({ updated_at }) => localTime(updated_at)],
    ]);
  }
  return 0;
}

export async function remove({ host, warn, terminal }: CommandContext, name: string, flags: Flags) {
  await withApp(host, warn, (app) => removeSecret(app, name));
  if (flags.json) terminal.out.json({ name, removed: true });
  else terminal.out.line(`Removed ${name}.`);
  return 0;
}

export async function reset({ host, warn, terminal }: CommandContext, flags: Flags & { yes?: boolean }) {
  if (!flags.yes) {
    throw new PaddockError(
      "usage",
      "`secrets reset` removes every secret for good.",
      "Add --yes to go ahead.",
    );
  }
  const removed = await withApp(host, warn, resetVault, { isRekeying: true });
  if (flags.json) terminal.out.json({ removed });
  else terminal.out.line(`Removed ${count(removed.length, "secret")}.`);
  return 0;
}

export async function rotate(
  { host, warn, terminal: { out } }: CommandContext,
  flags: Flags,
): Promise<number> {
  const { secrets, keyId, source, isGiven } = await withApp(host, warn, rotateMasterKey, {
    isRekeying: true,
  });
  if (flags.json) {
    out.json({ secrets, key_id: keyId, key_source: source.name });
    return 0;
  }
  out.line(
    `The vault (${count(secrets, "secret")}) is now under the master key in `,
    named(source.name),
    ".",
  );
  const setting = source.kind === "file" ? `point ${KEY_VARIABLE}_FILE at it` : `give it in ${KEY_VARIABLE}`;
  out.line(isGiven ? `From now on, ${setting}.` : "Back it up.", " The old key no longer opens the vault.");
  return 0;
}
