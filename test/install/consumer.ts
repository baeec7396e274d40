// A strict TypeScript project that has nothing but Paddock.
import { join } from "node:path";
import { REPOSITORY } from "../support/world.ts";

export const TSC = join(REPOSITORY, "node_modules/typescript/bin/tsc");

const PROGRAM = `
import { Paddock, PaddockError, type TurnResult } from "paddock";

export async function fix(): Promise<TurnResult> {
  const paddock = await Paddock.open();
  const turn = await paddock.run("Fix it.", { workspace: ".", onApproval: ({ effect }) => effect === "runs" });
  for await (const event of turn.events()) if (event.type === "tool_call") console.log(event.callId.length > 0);
  const hunksLeft: number = (await turn.apply()).hunksLeft;
  // @ts-expect-error There is no such runtime.
  const refusal = await paddock.run("Go.", { runtime: "nope" }).catch((error: unknown) => error);
  console.log(hunksLeft, refusal instanceof PaddockError && refusal.code);
  await paddock.close();
  return turn.result();
}
`;

/** Runs the program, and says whether what a library must leave alone is as it was. */
const WATCHER = `
import { createRequire } from "node:module";
const require = createRequire(import.meta.url);
const state = () => JSON.stringify([
  Object.getOwnPropertyNames(globalThis),
  process.eventNames().map((name) => [String(name), process.listenerCount(name)]),
  process.env, process.cwd(), process.umask(), process.exitCode, Error.stackTraceLimit,
]);
console.log("start");
const before = state();
const { fix } = await import(process.argv[2]);
console.log(Object.keys(require.cache).some((file) => file.endsWith("local.cjs")), state() === before);
console.log((await fix()).status, state() === before);
console.log(require("paddock").PaddockError === (await import("paddock")).PaddockError);
`;

const compilerOptions = { module: "node16", target: "es2022", strict: true, types: [], skipLibCheck: false };

export const CONSUMER = {
  "tsconfig.json": JSON.stringify({ compilerOptions, files: ["fix.mts", "fix.cts"] }),
  "fix.mts": PROGRAM,
  "fix.cts": PROGRAM,
  "watcher.mjs": WATCHER,
};
