import * as z from "zod";
import { withRemedy } from "../base/errors.ts";
import type { Problem } from "../base/problem.ts";

const TYPE_OF_STATUS: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  429: "rate_limit_error",
  500: "server_error",
  503: "server_error",
};

/** The shape that both of OpenAI's APIs use. */
export const errorSchema = z
  .object({
    error: z.object({
      message: z.string(),
      type: z.string(),
      param: z.string().nullable(),
      code: z.string(),
    }),
  })
  .meta({ id: "OpenAIError" });

export function showProblem(problem: Problem): z.infer<typeof errorSchema> {
  const { status, param, code } = problem;
  const type = TYPE_OF_STATUS[status] ?? "invalid_request_error";
  return { error: { message: withRemedy(problem), type, param: param ?? null, code } };
}
