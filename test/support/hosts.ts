import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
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
    // A test ends only the process that it started, which is now bubblewrap.
    "--die-with-parent",
    "--dev-bind",
    "/",
    "/",
    ...flags,
    "--",
    ...world.command,
  ];
}

/** Copies a program into `prefix/bin`, with any libraries that it finds beside itself, as conda's builds do. */
export function installCopy(program, prefix) {
  const real = realpathSync(program);
  const copy = join(prefix, "bin", basename(program));
  cpSync(real, copy);
  const libraries = execFileSync("ldd", [real], { encoding: "utf8" }).matchAll(
    /=> (\S+\/bin\/\S*\.\.\/\S+)/g,
  );
  for (const [, library] of libraries) cpSync(realpathSync(library), join(prefix, "lib", basename(library)));
  return copy;
}
