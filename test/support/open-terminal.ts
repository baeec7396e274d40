import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../../src/base/wording.ts";
import { startOnTerminal } from "./terminal.ts";

const ESC = "\x1b";
const REPLIES = { "[5n": "[0n", "[c": "[?1;2c", "[6n": "[7;7R" };
const QUERY = new RegExp(`${ESC}(\\[(?:5n|6n|c))`, "g");

/**
 * Runs `paddock open` from a shell, on a terminal that answers queries, in order, once `lag` has resolved.
 * `around` gives the shell's script, from the command.
 */
export function openOnTerminal(
  world,
  args,
  { around = (line) => `exec ${line}`, lag = async () => {} } = {},
) {
  const { command } = world;
  const device = join(world.base, "terminal");
  const line = [...command, "open", ...args].map(shellWord).join(" ");
  world.command = ["bash", "-c"];
  const run = startOnTerminal(world, [`tty > ${device}; ${around(line)}`]);
  world.command = command;
  run.child.stdin.on("error", () => {});
  let replying = Promise.resolve();
  let seen = 0;
  run.child.stdout.on("data", () => {
    const queries = [...run.printed().matchAll(QUERY)].slice(seen);
    seen += queries.length;
    const replies = queries.map(([, query]) => ESC + REPLIES[query]).join("");
    if (replies) replying = replying.then(lag).then(() => run.type(replies));
  });
  const resize = (columns) =>
    execFileSync("stty", ["-F", readFileSync(device, "utf8").trim(), "cols", String(columns)]);
  return { ...run, resize, answered: () => replying };
}
