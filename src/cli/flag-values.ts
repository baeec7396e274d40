import { InvalidArgumentError } from "commander";
import { DAY_MS, dayOf } from "../base/day.ts";
import { LIMITS } from "../base/limits.ts";

/** More than any change has, and few enough to count up to. */
const HUNK_NUMBER_MAX = 1_000_000;

export function seconds(text: string): number {
  const value = decimal(text);
  if (value > 0 && value <= LIMITS.durationSeconds) return value;
  throw new InvalidArgumentError(`Give a number of seconds above 0 and at most ${LIMITS.durationSeconds}.`);
}

export function positiveInteger(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above 0.");
}

export function upTo(most: number) {
  return (text: string): number => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
  };
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** For a flag that takes some of `choices`, parted by commas or one at a time. */
export function someOf<Choice extends string>(choices: readonly Choice[]) {
  return (text: string, earlier: Choice[] = []): Choice[] => {
    const named = text.split(",").map((name) => {
      const choice = choices.find((known) => known === name.trim());
      if (choice) return choice;
      throw new InvalidArgumentError(`Give any of: ${choices.join(", ")}.`);
    });
    return [...new Set([...earlier, ...named])];
  };
}

export function hunkNumbers(text: string, earlier: number[] = []): number[] {
  const numbers = text.split(",").flatMap((item) => {
    const [, from, to = from] = /^\s*([1-9]\d*)(?:-(\d+))?\s*$/.exec(item) ?? [];
    const [first, last] = [Number(from), Number(to)];
    if (!(first <= last && last <= HUNK_NUMBER_MAX)) {
      throw new InvalidArgumentError("Give hunk numbers or ranges, counting from 1, such as 1,3,5-7.");
    }
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
  return [...earlier, ...numbers];
}

export function issueNumbers(text: string, earlier: number[] = []): number[] {
  return [...earlier, ...text.split(",").map((item) => positiveInteger(item.trim().replace(/^#/, "")))];
}

export function dollars(text: string): number {
  const value = decimal(text.replace(/^\$/, ""));
  if (value > 0 && value <= LIMITS.costCapUsd) return value;
  throw new InvalidArgumentError(`Give a number of dollars above 0 and at most ${LIMITS.costCapUsd}.`);
}

/** A day in UTC. `7d` is seven days ago. */
export function day(text: string): string {
  const daysAgo = /^(\d{1,4})d$/.exec(text)?.[1];
  if (daysAgo !== undefined) return dayOf(Date.now() - Number(daysAgo) * DAY_MS);
  const date = new Date(`${text}T00:00:00Z`);
  if (!Number.isNaN(date.getTime()) && date.toISOString().startsWith(`${text}T`)) return text;
  throw new InvalidArgumentError("Give a day as YYYY-MM-DD, or as 7d for seven days ago.");
}

function decimal(text: string): number {
  return /^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : 0;
}
