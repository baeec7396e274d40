import type { Model } from "../models/model.ts";
import { resolveModel } from "../models/resolve.ts";
import type { App } from "./app.ts";

export function openModel(
  app: Pick<App, "config" | "host" | "vault" | "redactor">,
  name: string | undefined,
): Promise<Model> {
  const keyring = { secret: (secretName: string) => app.vault.require(secretName), redactor: app.redactor };
  return resolveModel(name, app.config, app.host, keyring);
}
