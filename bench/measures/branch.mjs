// `apply --branch` of three commits and an uncommitted edit in a large repository, from the spawn to the exit.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { cli } from "../../scripts/setup.mjs";
import { largeProject } from "../support/projects.mjs";
import { interleave } from "../support/rounds.mjs";
import { runNode } from "../support/run.mjs";
import { newUser } from "../support/user.mjs";

const FILES = [0, 1, 2, 3].map((index) => `packages/package-${index}/module-${index * 20}/index.js`);
const IDENTITY = ["AUTHOR", "COMMITTER"].flatMap((role) => [
  [`GIT_${role}_NAME`, "Bench"],
  [`GIT_${role}_EMAIL`, "bench@example.com"],
]);

const AGENT = `set -e
for file in "$1" "$2" "$3"; do
  echo // >> "$file"
  git -c user.name=Agent -c user.email=agent@example.com commit -qm "Edit $file" "$file"
done
echo // >> "$4"`;

/** The same four commits, with an index of its own so that it too leaves the user's alone. */
const PLAIN_GIT = `set -e
branch=$1; shift
tip=$(git rev-parse HEAD)
git read-tree HEAD
for file; do
  blob=$({ cat "$file"; echo //; } | git hash-object -w --stdin)
  git update-index --cacheinfo "100644,$blob,$file"
  tip=$(git commit-tree -p "$tip" -m "Edit $file" "$(git write-tree)")
done
git branch "$branch" "$tip"`;

export async function measure(bench) {
  const env = { ...newUser(bench), ...Object.fromEntries(IDENTITY) };
  const cwd = join(bench.folder, "project");
  // The kept project must not change.
  const kept = await largeProject(bench, { top: "packages", extension: "js" });
  execFileSync("git", ["clone", "-q", kept, cwd], { env });
  const git = (...args) => execFileSync("git", args, { cwd, env, encoding: "utf8" }).trim();
  const paddock = (...args) => runNode([cli, ...args], { cwd, env });
  await paddock("exec", "--staged", "--", "sh", "-c", AGENT, "sh", ...FILES);

  let made = 0;
  const trees = new Set();
  const check = (branch) => {
    trees.add(git("rev-parse", `${branch}^{tree}`));
    const commits = Number(git("rev-list", "--count", `HEAD..${branch}`));
    if (commits !== FILES.length || trees.size > 1)
      throw new Error(`${branch} is not the branch that was wanted.`);
  };
  const contenders = {
    async paddock() {
      const branch = `paddock-${made++}`;
      const { startedAt, endedAt } = await paddock("apply", "--branch", branch);
      check(branch);
      await paddock("undo");
      return endedAt - startedAt;
    },
    async peer() {
      const branch = `git-${made++}`;
      const ownIndex = { ...env, GIT_INDEX_FILE: join(bench.folder, branch) };
      const startedAt = performance.now();
      execFileSync("sh", ["-c", PLAIN_GIT, "sh", branch, ...FILES], { cwd, env: ownIndex });
      const elapsed = performance.now() - startedAt;
      check(branch);
      return elapsed;
    },
  };
  const results = await interleave(contenders, { rounds: 7 });
  return [
    {
      name: "apply --branch, 50,000 files",
      unit: "ms",
      ...results,
      peerName: "git",
      target: { under: 2000 },
    },
  ];
}
