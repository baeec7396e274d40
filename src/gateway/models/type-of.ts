import { fieldsOf } from "../../models/fields.ts";
import { BadRequest } from "./errors.ts";

/**
 * The `type` of a part of a request, which is empty if it has none. One that is not text is refused, since a
 * provider might read it as a type that was not judged.
 */
export function typeOf(part: unknown): string {
  const type = fieldsOf(part).type ?? "";
  if (typeof type === "string") return type;
  throw new BadRequest(
    400,
    "the type of a message, block, tool or edit is not a string",
    "Give each type as a string.",
  );
}
