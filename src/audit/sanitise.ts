import { LIMITS } from "../base/limits.ts";
import type { Redactor } from "../base/redactor.ts";
import { clipMiddle } from "../base/wording.ts";
import { redactRecord } from "../events/redact.ts";
import type { AuditEntry } from "./entry.ts";
import { asciiJson, bodyOf } from "./line.ts";
import { maskCredentials } from "./mask.ts";

// With these, an entry fits in a line even if every character must be escaped.
const NAME_CHARACTERS_MAX = 256;
const PATH_CHARACTERS_MAX = 1024;
const DETAILS_BYTES_MAX = 12 * 1024;

/** An entry as it may be kept: redacted and masked, and only then cut, so that no half of a secret is left. */
export function sanitisedBody(unredacted: AuditEntry, redactor: Redactor): string {
  const entry = redactRecord(redactor, unredacted);
  return bodyOf({
    kind: clipMiddle(entry.kind, NAME_CHARACTERS_MAX),
    project: clipped(entry.project, PATH_CHARACTERS_MAX),
    tenant: clipped(entry.tenant),
    session: clipped(entry.session),
    parent: clipped(entry.parent),
    call: clipped(entry.call),
    user: clipped(entry.user),
    name: clipped(entry.name),
    target: masked(entry.target),
    verdict: entry.verdict,
    reason: masked(entry.reason),
    source: clipped(entry.source, PATH_CHARACTERS_MAX),
    outcome: clipped(entry.outcome),
    details: entry.details && boundedDetails(entry.details),
  });
}

function clipped(text: string | undefined, lengthMax = NAME_CHARACTERS_MAX): string | undefined {
  return text ? clipMiddle(text, lengthMax) : undefined;
}

function masked(text: string | undefined): string | undefined {
  return text ? clipMiddle(maskCredentials(text), LIMITS.auditTextCharacters) : undefined;
}

/** What does not fit is left out, and `cut` says so. */
function boundedDetails(whole: Record<string, unknown>): Record<string, unknown> {
  const details = boundedFields(whole);
  if (asciiJson(details).length <= DETAILS_BYTES_MAX) return details;
  const kept: Record<string, unknown> = { cut: true };
  let room = DETAILS_BYTES_MAX;
  for (const [name, value] of Object.entries(details)) {
    const size = asciiJson([name, value]).length;
    if (size > room) continue;
    kept[name] = value;
    room -= size;
  }
  return kept;
}

function boundedFields(object: object): Record<string, unknown> {
  const fields: Record<string, unknown> = { ...object };
  for (const name in fields) fields[name] = bounded(fields[name]);
  return fields;
}

function bounded(value: unknown): unknown {
  if (typeof value === "string") return masked(value) ?? "";
  if (Array.isArray(value)) return value.slice(0, LIMITS.auditListItems).map(bounded);
  return typeof value === "object" && value !== null ? boundedFields(value) : value;
}
