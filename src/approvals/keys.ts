import { sha256 } from "../base/sha256.ts";
import type { Card } from "../events/schema.ts";
import { isProposalTool } from "../policy/proposal-tools.ts";
import { isOfExtension } from "../policy/tool-rules.ts";

/** The keys by which an action finds the questions that were asked about it. */
export interface Keys {
  callKey: string;
  /** Shared by all that an answer "for this session" covers. */
  subjectKey: string;
}

/** Both hold where the call's writes go, so that leave for a staged call is none for one in place. */
export function keysOf(card: Card): Keys {
  const setting = [card.kind, card.name, card.workspace, card.sandboxed];
  // The retry of a connection is a new one, so it is known by its host alone.
  if (card.kind === "connection") return { callKey: digest(setting), subjectKey: digest(setting) };
  const meaning = meaningOf(card);
  return {
    callKey: digest(setting, card.folder, card.by_retry ? null : card.call_id, card.input, ...meaning),
    subjectKey: digest(setting, card.folder, card.summary, ...valuesOf(card), ...meaning),
  };
}

/**
 * An extension's summary need not hold its input, and its definition may change while its question waits. The card of
 * another agent's own tool is only its input, and has the keys under which answers to those are stored.
 */
function meaningOf({ name, input, summary, effect }: Card): unknown[] {
  // Leave to propose some changes is none for others.
  if (isProposalTool(name)) return [input];
  const isOnlyInput = effect === "runs" && summary === JSON.stringify(input);
  return isOfExtension(name) && !isOnlyInput ? [input, summary, effect] : [];
}

/** What a workflow gives a script decides what that does, and is not in its summary. */
function valuesOf({ name, input }: Card): unknown[] {
  if (name !== "shell") return [];
  const { env, stdin, secrets } = Object(input);
  return (env ?? stdin ?? secrets) === undefined ? [] : [env, stdin, secrets];
}

function digest(...parts: unknown[]): string {
  return sha256(JSON.stringify(parts));
}
