import { text } from "node:stream/consumers";
import type { Backend, Mount } from "./backend.ts";
import { systemMounts } from "./view/system.ts";

/** Runs one of Paddock's own fixed commands in a bare sandbox, and returns its stdout. */
export async function runOnce(
  backend: Backend,
  mounts: Mount[],
  argv: string[],
  stdin = "",
): Promise<string> {
  const spec = { mounts: [...systemMounts(), ...mounts], cwd: "/", env: { PATH: "/usr/bin:/bin" } };
  const { child, exited } = await backend.start(spec, argv, "pipe");
  child.stdin?.on("error", () => {}).end(stdin);
  const [output, code] = await Promise.all([child.stdout ? text(child.stdout) : "", exited]);
  if (code !== 0) throw new Error(`${argv[0]} exited with ${code} in the sandbox`);
  return output;
}
