import type { Service } from "../../app/service/service.ts";
import { markedTurns } from "../../app/service/turns.ts";
import { LIMITS } from "../../base/limits.ts";
import { sha256 } from "../../base/sha256.ts";
import { isUnfinished, type Turn, UNFINISHED } from "../../sessions/turn-records.ts";
import { turnOfOutput } from "./ids.ts";
import { type InputItem, idOf, messagesIn, roleOf } from "./input.ts";
import { findAsker, findOwnTurn } from "./records.ts";
import { readResponse } from "./replies.ts";
import type { Create } from "./request.ts";

/** A mark is a chain of hashes over who is speaking and each thing that they have said. */
export function extendMark(mark: string, prompts: readonly string[]): string {
  return prompts.reduce((chain, prompt) => sha256(chain + prompt.trim()), mark);
}

export function markOfHistory({ caller, body }: Create, earlier: readonly InputItem[]): string {
  const speaker = sha256(JSON.stringify(["responses", caller.actor, body.user, body.safety_identifier]));
  const prompts = messagesIn(earlier).flatMap(({ role, text }) => (role === "user" ? [text] : []));
  return extendMark(speaker, prompts);
}

/** The turn that a resent history ends with, if its session stands there still. */
export async function findResent(
  call: Create,
  earlier: readonly InputItem[],
  fits: (turn: Turn) => Promise<boolean>,
): Promise<Turn | undefined> {
  const { service, caller } = call;
  const last = earlier.at(-1);
  if (!last || !service.app.transcripts) return undefined;
  const isUsable = async (turn: Turn) => !turn.hidden && (await isCurrent(service, turn)) && fits(turn);

  const named = (await findOwnTurn(call, turnOfOutput(idOf(last)))) ?? (await findAsker(call, idOf(last)));
  if (named) return (await isUsable(named)) ? named : undefined;

  const reply = messagesIn(earlier.slice(earlier.findLastIndex((item) => roleOf(item) === "user") + 1));
  const resent = reply.map(({ text }) => squeezed(text));
  const mark = markOfHistory(call, earlier);
  for (const turn of await markedTurns(service, caller, mark, LIMITS.historyCandidates)) {
    if (!isUnfinished(turn) && (await isUsable(turn)) && (await hasSaid(service, turn, resent))) return turn;
  }
  return undefined;
}

/** A later prompt that came to nothing does not count: a client leaves it out of its history, or sends it again. */
async function isCurrent({ app }: Service, turn: Turn): Promise<boolean> {
  const later = await app.store
    .selectFrom("turns")
    .select("id")
    .where("session_id", "=", turn.session_id)
    .where("first_seq", ">", turn.first_seq)
    .where("origin", "!=", turn.origin)
    .where("next", "is", null)
    .where("status", "in", [...UNFINISHED, "completed", "waiting"])
    .executeTakeFirst();
  return later === undefined;
}

/** Clients keep each message, all of them joined, or only the last. */
async function hasSaid(service: Service, turn: Turn, resent: readonly string[]): Promise<boolean> {
  const { output } = await readResponse(service, turn);
  const parts = output.flatMap((item) => (item.type === "message" ? item.content : []));
  const said = parts.map(({ text }) => squeezed(text)).filter(Boolean);
  if (resent.at(-1) === said.at(-1)) return true;
  // What was said before an approval belongs to an earlier turn.
  const isCarriedOn = turn.id !== turn.origin && said.length > 0;
  return isCarriedOn ? resent.join("").endsWith(said.join("")) : resent.join("") === said.join("");
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, "");
}
