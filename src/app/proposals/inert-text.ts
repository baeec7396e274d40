import { printable, printableLine } from "../../base/control-characters.ts";
import { clipEnd } from "../../base/wording.ts";

/** It takes no room, and no forge reads through it. */
const JOINER = "\u2060";
const COLUMNS = 100;

const MENTION = /@(?=[\w.])/g;
/** GitLab finds these in code blocks too. What follows has a number, as any name for an issue does. */
const CLOSING_WORD =
  /\b(clos|fix|resolv|implement)(?=[a-z]{0,3}[\s:]{1,20}(?:issues?\s{1,20})?\S{0,300}\d)/gi;

function defused(text: string): string {
  return text
    .replace(MENTION, `@${JOINER}`)
    .replace(CLOSING_WORD, (word) => word.charAt(0) + JOINER + word.slice(1));
}

/** A title that notifies nobody and closes nothing. */
export function inertTitle(text: string, lengthMax: number): string {
  return clipEnd(defused(printableLine(text.trim().replace(/\s+/g, " "))), lengthMax);
}

/** A block of Markdown that shows an agent's words and does nothing else, on GitHub and on GitLab. */
export function inertBlock(text: string, lengthMax: number): string {
  const whole = printable(clipEnd(text.trim(), lengthMax).replaceAll("\r\n", "\n"));
  // With no run of backticks the block cannot end early, and with no slash at a line's start it has no quick action.
  const safe = defused(whole).replace(/`(?=``)/g, `\`${JOINER}`);
  const lines = safe.split("\n").flatMap(wrapped);
  const body = lines.map((line) => (line.startsWith("/") ? ` ${line}` : line)).join("\n");
  return `\`\`\`text\n${clipEnd(body, lengthMax)}\n\`\`\``;
}

/** A block of code is not wrapped for its reader. */
function wrapped(line: string): string[] {
  const rows = [""];
  for (const word of line.split(/(?<= )/)) {
    const row = rows.pop() ?? "";
    if (row.trim() !== "" && row.length + word.length > COLUMNS) rows.push(row.trimEnd(), word);
    else rows.push(row + word);
  }
  return rows;
}
