import type { PaddockError } from "../base/errors.ts";
import type { EventOf } from "./schema.ts";

/** How an error reads in a `result` event. */
export function failureFields({
  kind,
  message,
  remedy,
}: PaddockError): Pick<EventOf<"result">, "status" | "error"> {
  return { status: kind === "usage" ? "failed" : kind, error: { message, remedy } };
}
