// Runs the agent named by its arguments, and notes each line that passes between it and Paddock.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [program, ...args] = process.argv.slice(2);
const agent = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });

function relay(from, input, output) {
  return createInterface({ input }).on("line", (line) => {
    if (line.trim() === "") return;
    appendFileSync(`${process.env.XDG_CACHE_HOME}/lines.jsonl`, `{"${from}":${line}}\n`);
    output.write(`${line}\n`);
  });
}

relay("paddock", process.stdin, agent.stdin).on("close", () => agent.stdin.end());
relay("agent", agent.stdout, process.stdout);
agent.on("close", (code) => {
  process.exitCode = code ?? 1;
  process.stdin.destroy();
});
