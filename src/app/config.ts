import { join } from "node:path";
import { findConfigFile } from "../base/config/optional-file.ts";
import { readRemembered } from "../base/config/remembered.ts";
import type { Host } from "../base/host.ts";
import type { Config } from "./config-schema.ts";

export async function loadConfig(host: Host): Promise<Config> {
  const file = findConfigFile(join(host.home, "config"));
  if (!file) return {};
  const loadSchema = async () => (await import("./config-schema.ts")).configSchema;
  return (await readRemembered(host.home, "config", file, loadSchema)).value;
}
