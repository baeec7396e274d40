import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import { numberedLines, snapshot } from "../../support/snapshot.ts";
import { scratchFolder, writeFiles } from "../../support/world.ts";
import { type Operation, succeeds } from "./operation.ts";

export const PROJECT = {
  "a.txt": numberedLines(3000),
  "src/b.txt": "b\n",
  "old/deep/c.txt": "c\n",
  "moved.txt": numberedLines(20),
  swap: "a file\n",
  tool: "echo tool\n",
};

/** One of each kind of change. */
const CHANGE = `sed -i 's/0$/zero/' a.txt; echo B > src/b.txt; rm -r old swap; mkdir -p swap new/deep
  echo d > swap/d.txt; seq 9000 > new/deep/e.txt; mv moved.txt src; chmod +x tool; ln -s a.txt link`;

const stages = new WeakMap();

/** The same work serves every round, so each also shows that the faults since the last have left it alone. */
async function stagedWork(site) {
  if (!stages.has(site)) {
    await site.world.stage(CHANGE);
    const newest = (await site.observe()).sessions.at(-1);
    const unsandboxed = scratchFolder();
    writeFiles(unsandboxed, PROJECT);
    execFileSync("sh", ["-ec", CHANGE], { cwd: unsandboxed, env: site.world.env });
    stages.set(site, { id: newest.id, staged: site.stagedBy(newest.id), tree: snapshot(unsandboxed) });
  }
  return stages.get(site);
}

/** An apply is acknowledged by its report. */
export const apply: Operation = {
  name: "apply",
  opens: /^writeFile .*next\.json/,
  closes: /^commit/,

  async prepare(site) {
    const { id, staged, tree } = await stagedWork(site);
    expect(site.stagedBy(id), "Staged work was lost").toEqual(staged);
    let isApplied = false;

    return {
      args: ["apply", id],
      sessionId: id,
      tree,
      isMidway: () => existsSync(join(site.stateFolder, "journal.json")),

      async recover({ printed }) {
        isApplied = (await succeeds(site, ["diff", id])).files.length === 0;
        if (printed.some(({ applied }) => applied)) expect(isApplied, "An apply was lost").toBe(true);
      },

      async conclude(now) {
        expect(isDeepStrictEqual(now.tree, tree), "The project and the stage disagree").toBe(isApplied);
        if (isApplied) await succeeds(site, ["undo", id]);
        expect(site.stagedBy(id), "Staged work was lost").toEqual(staged);
      },
    };
  },
};
