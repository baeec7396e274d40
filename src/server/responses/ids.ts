// Each id is made from the log's own, so it is the same at every reading and leads back with no table.

const RESPONSE = "resp_";
const QUESTION = "mcpr_";

export function responseId(turnId: string): string {
  return RESPONSE + turnId;
}

/** `key` is unique in the turn. */
export function itemId(prefix: "msg" | "rs" | "mcp" | "in", turnId: string, key: number | string): string {
  return `${prefix}_${turnId}_${key}`;
}

export function questionId(approvalId: string): string {
  return QUESTION + approvalId;
}

export function turnOfResponse(id: string): string | undefined {
  return id.startsWith(RESPONSE) ? id.slice(RESPONSE.length) : undefined;
}

export function turnOfOutput(id: string): string | undefined {
  return /^(?:msg|rs|mcp)_([a-z\d]+)_\d+$/.exec(id)?.[1];
}

export function approvalOfQuestion(id: string): string | undefined {
  return id.startsWith(QUESTION) ? id.slice(QUESTION.length) : undefined;
}
