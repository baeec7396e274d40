import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { requireProgram } from "./world.ts";

/** A PATH that has only these programs. */
export function pathWith(world, ...names) {
  const folder = join(world.base, "only");
  mkdirSync(folder, { recursive: true });
  for (const name of names) symlinkSync(requireProgram(name), join(folder, name));
  return folder;
}

/** Runs the CLI on a host that differs from this one as the bubblewrap flags say. */
export function onHostWith(world, ...flags) {
  world.command = [
    requireProgram("bwrap"),
    "--unshare-user",
    "--dev-bind",
    "/",
    "/",
    ...flags,
    "--",
    ...world.command,
  ];
}
