import { PRESETS } from "../../models/presets.ts";
import type { ModelSettings } from "../../models/settings.ts";

export function providerNames(settings: ModelSettings): string[] {
  return [...Object.keys(settings.providers ?? {}), ...PRESETS.keys()];
}
