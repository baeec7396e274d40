import type { Model } from "../models/model.ts";
import { resolveModel } from "../models/resolve.ts";
import type { App } from "./app.ts";

export function openModel(app: App, name: string | undefined): Promise<Model> {
  return resolveModel(name, app.config, app.host);
}
