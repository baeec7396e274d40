import type { Layer } from "./policy.ts";

/** A layer that is kept in the store. With no lines to point at, a rule's source is its key. */
export function storedLayer(
  kind: Layer["kind"],
  place: string,
  rules: Layer["rules"],
  { standing }: Pick<Layer, "standing">,
): Layer {
  return { kind, file: place, rules, standing, placeOf: (path) => `${place}: ${path.map(String).join(".")}` };
}
