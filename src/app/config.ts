import { join } from "node:path";
import { findConfigFile } from "../base/config/optional-file.ts";
import type { Host } from "../base/host.ts";
import type { Config } from "./config-schema.ts";

export async function loadConfig(host: Host): Promise<Config> {
  const file = findConfigFile(join(host.home, "config"));
  if (!file) return {};
  const { readConfigFile } = await import("../base/config/read.ts");
  const { configSchema } = await import("./config-schema.ts");
  return readConfigFile(file, configSchema).value;
}
