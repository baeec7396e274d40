import type { Backend, Mount, SandboxSpec } from "./backend.ts";
import { systemMounts } from "./view/system.ts";

/** Runs one of Paddock's own commands in a sandbox of its own, and returns its stdout. */
export async function runOnce(
  backend: Backend,
  spec: SandboxSpec,
  argv: string[],
  stdin = "",
): Promise<string> {
  const { child, exited } = await backend.start(spec, argv, "pipe");
  child.stdin?.on("error", () => {}).end(stdin);
  const [output, code] = await Promise.all([child.stdout?.setEncoding("utf8").toArray(), exited]);
  if (code !== 0) throw new Error(`${argv[0]} exited with ${code} in the sandbox`);
  return output?.join("") ?? "";
}

/** A sandbox with only the system and these mounts. */
export function bareSpec(...mounts: Mount[]): SandboxSpec {
  return { mounts: [...systemMounts(), ...mounts], cwd: "/", env: { PATH: "/usr/bin:/bin" } };
}
