import { type ErrorKind, PaddockError } from "../base/errors.ts";
import type { EventOf } from "./schema.ts";

/** How an error reads in a `result` event. */
export function failureFields({
  kind,
  message,
  remedy,
}: PaddockError): Pick<EventOf<"result">, "status" | "error"> {
  return { status: kind === "usage" ? "failed" : kind, error: { message, remedy } };
}

/** The way back, from a result or a step's outcome. */
export function errorOf({
  status,
  error,
}: {
  status: ErrorKind;
  error: { message: string; remedy: string };
}): PaddockError {
  return new PaddockError(status, error.message, error.remedy);
}
