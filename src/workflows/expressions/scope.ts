import type { Json, JsonObject } from "../../base/json.ts";

/**
 * The names that an expression can use. `steps` gains entries as a run goes on, but no other value, and no entry
 * of `steps`, is changed once it has been seen.
 */
export type Scope = { steps?: Record<string, JsonObject> } & Record<string, Json | undefined>;

/** Its message names the expression and the values involved. The interpreter adds the step. */
export class ExpressionError extends Error {}
