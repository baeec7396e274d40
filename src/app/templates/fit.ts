import { readFileSync } from "node:fs";
import { ifReachable } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { resolveLinks } from "../../base/paths.ts";
import { findProgram, pathFolders } from "../../base/programs.ts";
import type { Template } from "../../templates/template.ts";

/** What a layer built here rests on. Another machine can use it only if it has the same. */
export function fitOf({ env }: Host, { value }: Template): string {
  const machine = [process.platform, process.arch];
  if (value.image !== undefined) return machine.join(" ");
  const release = ifReachable(() => readFileSync("/etc/os-release", "utf8")) ?? "";
  const system = release.match(/^(ID|VERSION_ID)=.*/gm)?.sort() ?? [];
  // A virtual environment links to the Python that made it.
  const python = findProgram("python3", pathFolders(env));
  const runtimes = [`node-abi=${process.versions.modules}`, python && resolveLinks(python)];
  return [...machine, ...system, ...runtimes].join(" ");
}
