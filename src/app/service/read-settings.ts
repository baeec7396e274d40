import { PaddockError } from "../../base/errors.ts";
import type { App } from "../app.ts";
import { SETTINGS, type SettingName, type Settings } from "./settings.ts";

export function variableOf(name: string): string {
  return `PADDOCK_${name.toUpperCase()}`;
}

/** A flag beats a variable, which beats `config.yaml`. */
export function readSettings(
  { host, config }: Pick<App, "host" | "config">,
  flags: Partial<Settings> = {},
): Settings {
  const names = Object.keys(SETTINGS) as SettingName[];
  const settingOf = (name: SettingName) =>
    flags[name] ??
    fromVariable(name, host.env[variableOf(name)]) ??
    config.server?.[name] ??
    SETTINGS[name].fallback;
  return Object.fromEntries(names.map((name) => [name, settingOf(name)])) as Settings;
}

/** What is not plain text is written as JSON. */
function fromVariable(name: SettingName, text: string | undefined): unknown {
  if (!text) return undefined;
  const { schema } = SETTINGS[name];
  const asText = schema.safeParse(text);
  const parsed = asText.success ? asText : schema.safeParse(asJson(text));
  if (parsed.success) return parsed.data;
  throw new PaddockError(
    "usage",
    `${variableOf(name)} is not valid: ${parsed.error.issues[0]?.message}.`,
    `It sets: ${SETTINGS[name].description}`,
  );
}

function asJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
