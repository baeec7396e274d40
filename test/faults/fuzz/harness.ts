import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll } from "vitest";

const SEED = process.env.PADDOCK_TEST_SEED ?? "1";
const SCALE = Number(process.env.PADDOCK_TEST_SCALE ?? 1);

/** Time is the processor's, so a busy machine changes nothing. Only a hang or quadratic work comes near these. */
const CAPS = { caseSeconds: 5, allSeconds: 30 * SCALE, heapMb: 256 };

/**
 * Bundles a file of targets, and gives the function that fuzzes one of them. That resolves to how many inputs were
 * accepted and refused, or rejects with the input that broke a promise.
 */
export function fuzzerOf(file) {
  let folder = "";
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "paddock-fuzz-"));
    const contents = `import * as targets from "./${file}"; import { main } from "./main.ts"; main(targets);`;
    await build({
      stdin: { contents, resolveDir: import.meta.dirname },
      outfile: join(folder, "main.cjs"),
      bundle: true,
      platform: "node",
      mainFields: ["module", "main"],
      logLevel: "error",
    });
  });
  afterAll(() => rmSync(folder, { recursive: true }));
  return (name, caps = {}) => runTarget(folder, name, { ...CAPS, ...caps });
}

function runTarget(folder, name, caps) {
  const noteFile = join(folder, `${name}.note`);
  const job = JSON.stringify({ name, noteFile, caps, seed: SEED, scale: SCALE });
  const node = [process.execPath, `--max-old-space-size=${caps.heapMb}`, "main.cjs", job];
  const script = `ulimit -c 0; ulimit -t ${caps.allSeconds}; exec "$@"`;
  const options = { cwd: folder, env: { PATH: process.env.PATH } };
  return new Promise((resolve, reject) => {
    execFile("/bin/sh", ["-c", script, "sh", ...node], options, (error, stdout, stderr) => {
      if (!error && stdout !== "") return resolve(JSON.parse(stdout));
      const [input] = readFileSync(noteFile, { encoding: "utf8", flag: "a+" }).split("\n");
      reject(new Error(`${name} failed at ${input}\n${causeOf(error, stderr)}`));
    });
  });
}

function causeOf(error, stderr) {
  if (!error) return "It waits for something that cannot come.";
  if (stderr.includes("heap out of memory")) return "It passed the cap on memory.";
  return error.signal === "SIGKILL" || error.signal === "SIGXCPU" ? "It passed the cap on time." : stderr;
}
