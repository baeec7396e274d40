import { PaddockError } from "../../base/errors.ts";
import type { App } from "../app.ts";
import { SETTINGS, type SettingName, type Settings, variableOf } from "./settings.ts";

type Sources = Pick<App, "host" | "config">;

const NAMES = Object.keys(SETTINGS) as SettingName[];

const JSON_EXAMPLES: Record<string, string> = { array: '["A", "B"]', record: '{"NAME": …}' };

/** A flag beats a variable, which beats `config.yaml`. */
export function readSettings(sources: Sources, flags: Partial<Settings> = {}): Settings {
  return Object.fromEntries(
    NAMES.map((name) => [name, fromFlag(name, flags[name]) ?? settingOf(sources, name)]),
  ) as Settings;
}

/**
 * Each is read only when it is needed, so that one which concerns only a listening server cannot break a library.
 * Kubernetes, for one, sets PADDOCK_PORT to a URL in every container near a service of that name.
 */
export function settingsOnDemand(sources: Sources): Settings {
  const getters = NAMES.map((name) => [name, { get: () => settingOf(sources, name) }]);
  return Object.defineProperties({}, Object.fromEntries(getters)) as Settings;
}

function settingOf({ host, config }: Sources, name: SettingName): unknown {
  return fromVariable(name, host.env[variableOf(name)]) ?? config.server?.[name] ?? SETTINGS[name].fallback;
}

function fromFlag(name: SettingName, value: unknown): unknown {
  return value === undefined ? undefined : checked(name, `--${name}`, value);
}

/** What is not plain text is written as JSON. */
function fromVariable(name: SettingName, text: string | undefined): unknown {
  if (!text) return undefined;
  const isText = SETTINGS[name].schema.safeParse(text).success;
  return checked(name, variableOf(name), isText ? text : asJson(text));
}

function checked(name: SettingName, source: string, value: unknown): unknown {
  const parsed = SETTINGS[name].schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const example = issue?.code === "invalid_type" ? JSON_EXAMPLES[issue.expected] : undefined;
  const remedy =
    example && typeof value === "string" ? `Write it as JSON: ${example}.` : "Correct it, or leave it out.";
  throw new PaddockError(
    "usage",
    `${source} is not valid: ${issue?.message}.`,
    `${remedy} It sets: ${SETTINGS[name].description}`,
  );
}

function asJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
