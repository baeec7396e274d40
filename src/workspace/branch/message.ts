import { printable, printableLine } from "../../base/control-characters.ts";
import type { Redactor } from "../../base/redactor.ts";

export interface Trailers {
  session: string;
  checkpoint: { seq: number; hash: string };
}

/** Git takes a trailer's name in any case, with spaces before its colon. */
const OWN_TRAILER = /^[\s\p{Cf}]*paddock-[\w-]*\s*:/iu;
const TRAILER = /^[\w-]+: /;
/** Git looks for no trailer below one of these. */
const DIVIDER = /^(---(\s|$)|. -+ >8 -+$)/;
const IDENTITY = /^[^<>\s][^<>]* <[^<>]*> (0|[1-9]\d{0,10}) [+-]\d{4}$/;

/** The agent's words, with nothing that a terminal acts on, no known secret, and no trailer that poses as Paddock's. */
export function cleanMessage(text: string, redactor: Redactor): string {
  const lines = printable(redactor.text(text).replaceAll("\r\n", "\n")).split("\n");
  const kept = lines.filter((line) => !OWN_TRAILER.test(line));
  const message = kept.map((line) => (DIVIDER.test(line) ? ` ${line}` : line)).join("\n");
  return message.replace(/^\s*\n/, "").trimEnd() || "Commit without a message";
}

/** They join any trailers that the message ends with, since git reads only its last paragraph. */
export function withTrailers(message: string, { session, checkpoint }: Trailers): string {
  const [, ...paragraphs] = message.split(/\n{2,}/);
  const lastLines = paragraphs.at(-1)?.split("\n");
  const gap = lastLines?.every((line) => TRAILER.test(line)) ? "\n" : "\n\n";
  return `${message}${gap}Paddock-Session: ${session}\nPaddock-Checkpoint: ${checkpoint.seq} ${checkpoint.hash}\n`;
}

export function trailersOf(message: string): Trailers | undefined {
  const session = /^Paddock-Session: (\S+)$/m.exec(message)?.[1];
  const [, seq, hash] = /^Paddock-Checkpoint: (\d{1,15}) ([0-9a-f]{64})$/m.exec(message) ?? [];
  return session && hash ? { session, checkpoint: { seq: Number(seq), hash } } : undefined;
}

/** Nothing, if git would not take it. */
export function cleanAuthor(author: string, redactor: Redactor): string | undefined {
  const line = printableLine(redactor.text(author));
  return IDENTITY.test(line) ? line : undefined;
}

export function identityOf(name: string, email: string, at: Date): string {
  const plain = (text: string) => printableLine(text.replace(/[<>]/g, "").trim());
  const minutes = Math.abs(at.getTimezoneOffset());
  const zone = String(Math.floor(minutes / 60) * 100 + (minutes % 60)).padStart(4, "0");
  const sign = at.getTimezoneOffset() > 0 ? "-" : "+";
  return `${plain(name)} <${plain(email)}> ${Math.floor(at.getTime() / 1000)} ${sign}${zone}`;
}
