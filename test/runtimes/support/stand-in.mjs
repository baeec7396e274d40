// Plays an agent's part of a recording. Where Paddock spoke, it waits for a line, and notes what it heard.
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const recording = JSON.parse(readFileSync(new URL("recording.json", import.meta.url), "utf8"));
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
/** A request's id may differ from run to run, and its answer must carry the new one. */
const ids = new Map();
const ID_KEYS = ["id", "request_id"];
const withNewIds = (key, value) => (ID_KEYS.includes(key) ? (ids.get(value) ?? value) : value);

for (const { agent, paddock } of recording) {
  if (agent) {
    process.stdout.write(`${JSON.stringify(agent, withNewIds)}\n`);
    continue;
  }
  const { value: line, done } = await lines.next();
  if (done) break;
  appendFileSync(`${process.env.XDG_CACHE_HOME}/lines.jsonl`, `${line}\n`);
  const heard = JSON.parse(line);
  for (const key of ID_KEYS) if (typeof paddock[key] === "string") ids.set(paddock[key], heard[key]);
}
process.stdin.destroy();
