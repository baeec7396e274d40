import type * as z from "zod";
import { type Caller, requirePermission } from "../../access/roles.ts";
import { asProblem, Problem } from "../../base/problem.ts";
import { clipMiddle } from "../../base/wording.ts";
import { onceFor } from "../service/idempotency.ts";
import type { Service } from "../service/service.ts";
import type { Call, Operation } from "./operation.ts";

const MESSAGE_LENGTH_MAX = 500;

/** A request as it arrives, over HTTP or from the SDK in the same process. */
export interface Incoming extends Pick<Call, "params" | "query" | "bytes" | "header" | "signal"> {
  /** Called only for a caller that has the permission. */
  readBody(): Promise<unknown>;
}

/** The one way into an operation: its permission, then its schemas, then its handler. */
export async function perform(service: Service, caller: Caller, operation: Operation, incoming: Incoming) {
  requirePermission(caller, operation.permission);
  // Whatever the request stores, echoes or logs must meet a secret that was set a moment ago.
  await service.learnSecrets();
  const params = checked(operation.params, incoming.params);
  const query = checked(operation.query, incoming.query);
  const body = operation.body && checked(operation.body, (await incoming.readBody()) ?? {});
  const request = [operation.method, operation.path, params, query, body];
  const once = onceFor(service, caller, incoming.header("idempotency-key"), request);
  return operation.handle({ ...incoming, service, caller, params, query, body, once });
}

/** Any failure as a caller may see it. */
export function explainTo({ app: { redactor } }: Service, thrown: unknown): Problem {
  const { code, message, remedy, param, retryAfterSeconds } = asProblem(thrown);
  const options = { param: redactor.value(param), retryAfterSeconds, cause: thrown };
  return new Problem(code, redactor.text(message), redactor.text(remedy), options);
}

/** Gives the first fault, with the path to its field. */
export function checked<Schema extends z.ZodType>(schema: Schema | undefined, value: unknown) {
  const parsed = schema?.safeParse(value);
  const issues = parsed?.error?.issues ?? [];
  // A misspelt field is missing too, but it is the misspelling that has to be mended.
  const first = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  if (!first) return parsed?.data as z.output<Schema>;
  const { path, message } = likeliest(first);
  const param = path.map(String).join(".") || undefined;
  const fault = clipMiddle(param ? `${param}: ${message}` : message, MESSAGE_LENGTH_MAX);
  const text = /[.?]$/.test(fault) ? fault : `${fault}.`;
  throw new Problem("invalid_request", text, "See /api/openapi.json for what this route takes.", { param });
}

/** Of a union's choices, the one that fitted furthest is the one that was meant. */
function likeliest(issue: z.core.$ZodIssue): Pick<z.core.$ZodIssue, "path" | "message"> {
  if (issue.code === "unrecognized_keys")
    return { ...issue, path: [...issue.path, ...issue.keys.slice(0, 1)] };
  if (issue.code !== "invalid_union") return issue;
  const [deepest] = issue.errors
    .flatMap(([first]) => (first ? [likeliest(first)] : []))
    .sort((a, b) => b.path.length - a.path.length);
  return deepest?.path.length ? { ...deepest, path: [...issue.path, ...deepest.path] } : issue;
}
