import { appendFileSync, copyFileSync } from "node:fs";
import { join } from "node:path";
import { errorMessage, ifPresent } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { runProgram } from "../../base/programs.ts";
import { borrowRepository } from "../../workspace/git/borrowed.ts";
import { readGitSettings } from "../../workspace/git/settings.ts";
import { withScratch } from "../scratch.ts";
import { quoted } from "./api.ts";
import { type Hosted, webUrlOf } from "./forge.ts";
import { forgeFailure, type Line } from "./line.ts";
import { withRelay } from "./relay.ts";
import type { Checkout } from "./remotes.ts";

export interface Push {
  to: Hosted;
  branch: string;
  commit: string;
}

/** Makes a branch on the forge, unless it has that very one. Git runs with none of the repository's config or hooks. */
export async function push(host: Host, { git, root, repository }: Checkout, line: Line, wanted: Push) {
  const settings = await readGitSettings(host, root, repository);
  const ref = `refs/heads/${wanted.branch}`;
  await withScratch(host, (folder) =>
    withRelay(line, wanted.to, async (relay) => {
      borrowRepository(folder, repository, settings);
      ifPresent(() => copyFileSync(join(repository.commonFolder, "shallow"), join(folder, "shallow")));
      appendFileSync(join(folder, "config"), `[http]\nextraHeader = ${relay.header}\n`);
      const env = { GIT_DIR: folder, GIT_CONFIG_NOSYSTEM: "1", GIT_TERMINAL_PROMPT: "0" };
      // A lease on nothing forces nothing: it only refuses a branch that exists, which a plain push could move.
      const args = ["push", `--force-with-lease=${ref}:`, "--", relay.url, `${wanted.commit}:${ref}`];
      const timeoutMs = LIMITS.pushSeconds * 1000;
      const deadline = Date.now() + timeoutMs;
      await runProgram(git, args, { cwd: folder, env, timeoutMs }).catch((error) => {
        line.signal.throwIfAborted();
        if (Date.now() >= deadline) throw forgeFailure(`The push took over ${LIMITS.pushSeconds} s.`);
        throw relay.failure ?? rejection(line, wanted, errorMessage(error));
      });
    }),
  );
}

function rejection(line: Line, { to, branch }: Push, stderr: string): Problem {
  if (/^ ! \[rejected\]/m.test(stderr)) {
    const message = `${webUrlOf(to)} already has a branch named ${branch}, with other commits.`;
    return new Problem("conflict", message, "Choose another name. The work is still staged.");
  }
  const lines = stderr.split("\n").filter((text) => !/^(To |hint:|error: failed to push)/.test(text));
  const said = lines.map((text) => text.replace(/^remote:| ! \[remote rejected\] \S+ -> \S+/, "").trim());
  return forgeFailure(
    `The push to ${webUrlOf(to)} was rejected: ${quoted(line, said.filter(Boolean).join(" "))}.`,
    "Put that right, and try again. The work is still staged.",
  );
}
