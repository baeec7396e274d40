import type { Model } from "../../models/model.ts";
import type { Keyring } from "../../models/provider.ts";
import { resolveModel } from "../../models/resolve.ts";
import type { App } from "../app.ts";

export function openModel(
  app: Pick<App, "config" | "host" | "vault" | "redactor">,
  name: string | undefined,
): Promise<Model> {
  return resolveModel(name, app.config, app.host, keyringOf(app));
}

export function keyringOf({ vault, redactor }: Pick<App, "vault" | "redactor">): Keyring {
  return { secret: (name) => vault.require(name), redactor };
}
