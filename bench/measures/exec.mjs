// Running `true` in a sandbox, from the spawn to the exit of the whole process.
import { dirname, join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { cli } from "../../scripts/setup.mjs";
import { withModel } from "../support/model.mjs";
import { installPeers } from "../support/peers.mjs";
import { requireProgram } from "../support/programs.mjs";
import { smallProject } from "../support/projects.mjs";
import { interleave } from "../support/rounds.mjs";
import { runNode } from "../support/run.mjs";
import { newPaddockUser, newUser } from "../support/user.mjs";

export async function measure(bench) {
  requireProgram("socat", bench.path, "sandbox-runtime");
  const peers = await installPeers(bench.scratch);
  const peerCli = join(peers, "node_modules/@anthropic-ai/sandbox-runtime/dist/cli.js");
  const peerEnv = newUser(bench);
  peerEnv.PATH += `:${dirname(rgPath)}`;
  // It leaves a socket behind on every run.
  peerEnv.TMPDIR = bench.folder;
  const cwd = smallProject(bench);

  // No request is made, but a user has a config.yaml, and reading it counts.
  const { paddock, peer } = await withModel(async (model) => {
    const contenders = {
      paddock: await contender([cli, "exec", "--"], { cwd, env: newPaddockUser(bench, model) }),
      peer: await contender([peerCli, "--"], { cwd, env: peerEnv }),
    };
    return interleave(contenders, { rounds: 21, warmUps: 2 });
  });
  const target = { ratio: 0.33 };
  return [{ name: "exec -- true", unit: "ms", paddock, peer, peerName: "sandbox-runtime", target }];
}

async function contender(prefix, options) {
  // Exit code 0 shows that `true` ran only if a command's own code comes through.
  await runNode([...prefix, "sh", "-c", "exit 42"], { ...options, exitCode: 42 });
  return async () => {
    const { startedAt, endedAt } = await runNode([...prefix, "true"], options);
    return endedAt - startedAt;
  };
}
