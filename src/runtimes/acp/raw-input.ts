import * as z from "zod";

/** A model words these differently when it makes the same call again, and they decide nothing. */
const COMMENTS = ["description", "justification", "explanation"];

const fields = z.record(z.string(), z.unknown());

/** A tool's own arguments, which the protocol does not describe. What nobody takes is left for the person to see. */
export class RawInput {
  readonly #left: Map<string, unknown>;

  constructor(raw: unknown) {
    const given = fields.safeParse(raw ?? {}).data ?? { input: raw };
    this.#left = new Map(Object.entries(given).filter(([name]) => !COMMENTS.includes(name)));
  }

  has(name: string): boolean {
    return this.#left.has(name);
  }

  /** The value of each of these fields that fits the schema. */
  takeAll<T>(schema: z.ZodType<T>, names: readonly string[]): T[] {
    return names.flatMap((name) => {
      const parsed = schema.safeParse(this.#left.get(name));
      if (!parsed.success) return [];
      this.#left.delete(name);
      return [parsed.data];
    });
  }

  /** Nothing is taken if several of these fields are there: the model may have added one as a decoy. */
  take<T>(schema: z.ZodType<T>, ...names: string[]): T | undefined {
    const present = names.filter((name) => this.#left.has(name));
    return present.length === 1 ? this.takeAll(schema, present)[0] : undefined;
  }

  text(...names: string[]): string | undefined {
    return this.take(z.string(), ...names);
  }

  /** What is left, to be spread into a call's input. */
  rest(): { details?: Record<string, unknown> } {
    return this.#left.size > 0 ? { details: Object.fromEntries(this.#left) } : {};
  }
}
