import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { readSync } from "node:fs";
import { errorCode } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { systemProgram } from "../base/programs.ts";

const ESC = "\x1b";
const POLL_MS = 5;

/** Undoes what a full-screen program may have left on, above all whatever makes the terminal send input. */
const RESET = [
  // Ends a sequence that was left unfinished.
  `\x18${ESC}\\`,
  // Leaving the second screen without having entered it would move the cursor.
  `${ESC}[?1049h${ESC}[<99u${ESC}[?1049l`,
  // Cursor keys; reports of the mouse, focus, pastes, theme and size; held-back drawing.
  ...[1, 9, 1000, 1002, 1003, 1004, 1006, 2004, 2026, 2031, 2048].map((mode) => `${ESC}[?${mode}l`),
  // The two extended keyboards, and the keypad.
  `${ESC}[<99u${ESC}[>4m${ESC}>`,
  // The scrolling region, wrapping, the cursor, the character set and colours.
  `${ESC}7${ESC}[r${ESC}8${ESC}[?7h${ESC}[?25h${ESC}(B\x0f${ESC}[0m`,
  // What follows starts on a line of its own, and not over the rest of the interface.
  `${ESC}[J\r\n`,
].join("");

/** Two queries that every terminal answers. Each reply ends with the same letter as its query. */
const QUERIES = [`${ESC}[5n`, `${ESC}[c`];
const QUERY_COUNT = 24;

function stty(...settings: string[]): string {
  return execFileSync(systemProgram("stty"), settings, {
    stdio: ["inherit", "pipe", "ignore"],
    env: {},
    encoding: "utf8",
  });
}

/** Notes the terminal's modes, and returns what puts it back as it was, with nothing left to read. */
export function rememberTerminal(understandsEscapes: boolean): () => void {
  const modes = stty("-g").trim();
  return () => {
    try {
      stty(modes, "-icanon", "-echo", "-isig", "min", "0", "time", "0");
      if (understandsEscapes) process.stdout.write(RESET);
      dropInput(understandsEscapes ? QUERY_COUNT : 0);
      stty(modes);
    } catch {
      // The terminal has hung up.
    }
  };
}

/**
 * The user's shell would read the reply to an agent's last query as typing. Replies come in order, so all have
 * come once those to queries of our own have. Their order is random, so that an agent cannot ask the same first.
 */
function dropInput(queryCount: number): void {
  const queries = Array.from({ length: queryCount }, () => QUERIES[randomInt(QUERIES.length)] ?? "");
  const awaited = queries.map((query) => query.at(-1)).join("");
  process.stdout.write(queries.join(""));
  const deadline = Date.now() + LIMITS.terminalReplySeconds * 1000;
  let heard = "";
  while (Date.now() < deadline) {
    const input = readWaiting();
    heard = heard.slice(-awaited.length) + input.replace(/[^nc]/g, "");
    if (queryCount === 0 ? input === "" : heard.includes(awaited)) return;
    // This also runs as the process exits, when nothing can be awaited.
    if (input === "") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  }
}

function readWaiting(): string {
  const buffer = Buffer.alloc(4096);
  try {
    return buffer.toString("latin1", 0, readSync(0, buffer));
  } catch (error) {
    if (errorCode(error) === "EAGAIN") return "";
    throw error;
  }
}
