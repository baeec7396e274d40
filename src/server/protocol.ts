import type * as z from "zod";
import type { Operations } from "../app/api/operation.ts";
import type { Problem } from "../base/problem.ts";

/** A family of routes that share an error shape. Each is a projection of the same sessions. */
export interface Protocol {
  /** Its tag in the OpenAPI document. */
  name: string;
  /** An unknown path gets the errors of the protocol with the longest prefix that fits. */
  prefix: string;
  operations: Operations;
  errorSchema: z.ZodType;
  showProblem(problem: Problem): unknown;
}
