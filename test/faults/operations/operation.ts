import { expect } from "vitest";
import type { Site } from "../site.ts";

type State = Awaited<ReturnType<Site["observe"]>>;

/** What a command printed and wrote before it ended or died, with the state on either side of it. */
export interface Aftermath {
  code: number | null;
  stderr: string;
  /** Each whole line of its stdout. */
  printed: Record<string, unknown>[];
  writes: string[];
  before: State;
  now: State;
}

/** One command of an operation, made ready. */
interface Attempt {
  args: string[];
  /** The session that it works on, unless it makes one. */
  sessionId?: string;
  capUsd?: number;
  /** What the project may become, besides staying as it was. */
  tree?: State["tree"];
  /** Whether the command was stopped with its work begun and not ended. */
  isMidway(aftermath: Aftermath): boolean;
  /** Does what a user would do next, and checks that what the command had acknowledged still stands. */
  recover(aftermath: Aftermath): Promise<void>;
  /** Checks the state after that, and puts back what the next round needs. */
  conclude?(now: State): Promise<void> | void;
}

export interface Operation {
  name: string;
  /** Its window runs from the first write that matches `opens` to the last that matches `closes`. */
  opens: RegExp;
  closes: RegExp;
  /** It writes differently on each kind of staging. */
  hasLayer?: boolean;
  /** `tag` is new each time. With `mayStall`, the command is given a time limit. */
  prepare(site: Site, round: { tag: string; mayStall?: boolean }): Promise<Attempt> | Attempt;
}

export async function succeeds(site: Site, args: string[]) {
  const { code, stdout, stderr } = await site.world.paddock([...args, "--json"]);
  expect(code, `paddock ${args.join(" ")}: ${stderr}`).toBe(0);
  return JSON.parse(stdout);
}

export function newSession({ before, now }: Aftermath) {
  return now.sessions.find(({ id }) => !before.sessions.some((earlier) => earlier.id === id));
}

export const eventsOf = ({ events }: State, id: string) => events.filter((row) => row.session_id === id);
