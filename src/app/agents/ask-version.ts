import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { fingerprint } from "../../base/ids.ts";
import { LIMITS } from "../../base/limits.ts";
import { privateFolder, writeStateFile } from "../../base/state-files.ts";
import type { AgentProgram } from "../../runtimes/external/lodging.ts";
import type { Backend } from "../../sandbox/backend.ts";
import type { HostView } from "../../sandbox/view/view.ts";
import { versionIn } from "./layouts.ts";

const OUTPUT_KEPT = 4096;

/** Runs `--version` in a sandbox with no project, once for as long as the file stays the same. */
export async function askVersion(
  host: Host,
  file: string,
  { argv, mounts }: Omit<AgentProgram, "warnings">,
  { backend, view }: { backend: Backend; view: HostView },
): Promise<string | undefined> {
  const { dev, ino, size, ctimeMs } = statSync(file);
  const identity = `${dev} ${ino} ${size} ${ctimeMs}\n`;
  const memoFile = join(host.home, "parsed", `version-${fingerprint(file)}`);
  const memo = ifPresent(() => readFileSync(memoFile, "utf8"));
  if (memo?.startsWith(identity)) return versionIn(memo.slice(identity.length));

  const spec = { mounts: [...view.mounts, ...mounts], cwd: "/", env: view.env, runsNode: true };
  const running = await backend.start(spec, [...argv, "--version"], "pipe");
  const { stdin, stdout, stderr } = running.child;
  let output = "";
  stdin?.on("error", () => {}).end();
  stderr?.resume();
  stdout?.on("data", (chunk) => {
    output = (output + chunk).slice(0, OUTPUT_KEPT);
  });
  const drained = new Promise((resolve) => stdout?.on("close", resolve));
  const timer = setTimeout(() => running.kill(), LIMITS.agentQuerySeconds * 1000);
  const [exitCode] = await Promise.all([running.exited, drained]);
  clearTimeout(timer);
  // A failure may be a passing one, and is not remembered.
  if (exitCode !== 0) return undefined;
  const version = versionIn(output);
  privateFolder(dirname(memoFile));
  writeStateFile(memoFile, identity + (version ?? ""), { durable: false });
  return version;
}
