import { snapshot } from "./snapshot.ts";
import type { World } from "./world.ts";

/** A script's step that commits everything. */
export function commit(message: string, flags = ""): string {
  return `git add -A; git commit -q ${flags} -m '${message}'`;
}

/** Each commit of a branch that `from` lacks, oldest first, as "subject: A path, M path". */
export function commitsOf(world: World, branch: string, from = "main"): string[] {
  const log = world.git(
    "log",
    "--reverse",
    "--no-renames",
    "--name-status",
    "--format=%x00%s",
    branch,
    "--not",
    from,
  );
  return log
    .split("\0")
    .slice(1)
    .map((text) => {
      const [subject, ...changes] = text.split("\n").filter((line) => line !== "");
      return `${subject}: ${changes.join(", ").replaceAll("\t", " ")}`;
    });
}

/** The content of every object in the repository, reachable or not. */
export function everyObject(world: World): string {
  return world.git("cat-file", "--batch-all-objects", "--batch");
}

/** The project with its `.git`, less the two places that a branch is written to. */
export function besideBranches(world: World) {
  const files = Object.entries({ ...snapshot(world.project), ...snapshot(world.project, ".git") });
  return files.filter(([path]) => !/^\.git\/(objects\/pack|refs\/heads)\//.test(path));
}
