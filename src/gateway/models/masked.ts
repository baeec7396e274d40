import type { Redactor } from "../../base/redactor.ts";
import { type Fields, fieldsOf, itemsOf } from "../../models/fields.ts";
import type { WireCall } from "../../models/links/link.ts";

/** A request without known secrets. The model's signed thinking stays as it came, or the provider would refuse it. */
export function masked({ body, protocol }: Pick<WireCall, "body" | "protocol">, secrets: Redactor): Fields {
  const redacted = secrets.value(body);
  if (redacted === body || protocol !== "messages") return redacted;
  const blocksAt = ({ messages }: Fields, index: number) =>
    itemsOf(fieldsOf(itemsOf(messages)[index]).content);
  for (const [index, message] of itemsOf(body.messages).entries()) {
    if (fieldsOf(message).role !== "assistant") continue;
    for (const [place, block] of blocksAt(body, index).entries()) {
      const { type, signature } = fieldsOf(block);
      if (type === "thinking" && signature) blocksAt(redacted, index)[place] = block;
    }
  }
  return redacted;
}
