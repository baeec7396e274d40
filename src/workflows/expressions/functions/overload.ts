import type { Meter } from "../meter.ts";
import type { Kind, Kinds, Value } from "../values.ts";

type Accepted = Kinds & { number: bigint | number; any: Value };
export type Parameter = keyof Accepted;
type Arguments<P extends readonly Parameter[]> = { [Index in keyof P]: Accepted[P[Index]] };

/** One form of a function or an operator. Of a name's forms, the first that fits is used. */
export interface Overload {
  name: string;
  parameters: readonly Parameter[];
  result: Kind | "any";
  run(args: readonly Value[], meter: Meter): Value;
}

export function overload<const P extends readonly Parameter[], R extends Kind | "any">(
  name: string,
  parameters: P,
  result: R,
  run: (args: Arguments<P>, meter: Meter) => Accepted[R],
): Overload {
  return { name, parameters, result, run: run as Overload["run"] };
}

/** A kind of `any` is one that is not known yet. */
export function fits({ parameters }: Overload, kinds: ReadonlyArray<Kind | "any">): boolean {
  if (parameters.length !== kinds.length) return false;
  for (let index = 0; index < kinds.length; index++) {
    const parameter = parameters[index];
    const kind = kinds[index];
    if (parameter === kind || parameter === "any" || kind === "any") continue;
    if (parameter !== "number" || (kind !== "int" && kind !== "double")) return false;
  }
  return true;
}
