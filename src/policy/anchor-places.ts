import type { Rule } from "./policy.ts";

export const PROVIDER_ANCHOR = "provider:";

/** `audit.anchor` is a folder, or else a team's server: by its URL, or by its name among the providers. */
export function isServerAnchor(place: string): boolean {
  if (place.startsWith(PROVIDER_ANCHOR)) return place.length > PROVIDER_ANCHOR.length;
  return /^https?:\/\/[^/@]+(\/|$)/i.test(place) && URL.canParse(place);
}

export function anchorPlaces(anchors: readonly Rule[]): { folders: Rule[]; servers: Rule[] } {
  return {
    folders: anchors.filter(({ value }) => !isServerAnchor(value)),
    servers: anchors.filter(({ value }) => isServerAnchor(value)),
  };
}
