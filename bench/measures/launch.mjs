// From the spawn to the first model request arriving at the server.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cli } from "../../scripts/setup.mjs";
import { withModel } from "../support/model.mjs";
import { installPeers } from "../support/peers.mjs";
import { largeProject, smallProject } from "../support/projects.mjs";
import { interleave } from "../support/rounds.mjs";
import { runNode } from "../support/run.mjs";
import { newPaddockUser, newUser } from "../support/user.mjs";

const PROMPT = "Look at the project.";
const SOURCES = { top: "packages", extension: "js" };

/** `shown` and `hidden` are files that the sandbox must, and must not, be able to read. */
const CASES = [
  { name: "small project", shown: "src/cart.js", rounds: 15, target: { ratio: 1 } },
  {
    name: "50,000 files",
    tree: SOURCES,
    shown: "packages/package-0/module-0/file-0.js",
    hidden: ".env",
    rounds: 7,
    target: { ratio: 2 },
  },
  {
    name: "50,000 denied as one folder",
    tree: { top: "secrets", extension: "txt" },
    settings: { deny: "secrets/**" },
    shown: "src/cart.js",
    hidden: "secrets/package-0/module-0/file-0.txt",
    rounds: 5,
    target: { ratio: 2 },
  },
  {
    name: "50,000 denied by name",
    tree: { top: "records", extension: "private" },
    settings: { deny: "**/*.private" },
    shown: "records/package-0/module-0/index.js",
    hidden: "records/package-0/module-0/file-0.private",
    rounds: 3,
    target: { ratio: 2 },
  },
  // Last, since the disk stays busy after it.
  {
    name: "50,000 files, copied",
    tree: SOURCES,
    settings: { staging: "copy" },
    shown: "packages/package-0/module-0/file-0.js",
    hidden: ".env",
    rounds: 3,
    target: { atMost: 5000 },
  },
];

export async function measure(bench) {
  const peerScript = join(await installPeers(bench.scratch), "ai-sdk-bare.mjs");
  const rows = [];
  for (const launchCase of CASES) {
    const { name, tree, settings, rounds, target } = launchCase;
    const cwd = tree ? await largeProject(bench, tree) : smallProject(bench);
    const { paddock, peer } = await withModel((model) => {
      const paddockOptions = { cwd, env: newPaddockUser(bench, model, { ...settings, governed: true }) };
      const peerOptions = { cwd, env: newUser(bench) };
      const contenders = {
        paddock: () => timePaddock(model, launchCase, paddockOptions),
        peer: () => timePeer(model, peerScript, peerOptions),
      };
      return interleave(contenders, { rounds });
    });
    rows.push({ name: `launch, ${name}`, unit: "ms", paddock, peer, peerName: "bare AI SDK", target });
  }
  return rows;
}

async function timePeer(model, script, options) {
  const run = await model.play([], () => runNode([script, model.baseUrl, PROMPT], options));
  return run.arrivals[0] - run.startedAt;
}

/** After the timed request, one command shows that the launch led to a working sandbox with the right files. */
async function timePaddock(model, { shown, hidden }, options) {
  const look = { name: "shell", input: { command: `cat ${shown} ${hidden ?? ""}` } };
  const run = await model.play([look], () => runNode([cli, "run", PROMPT], options));
  const [output] = run.toolResults;
  const wasRead = (file) => output.includes(readFileSync(join(options.cwd, file), "utf8").trim());
  if (!wasRead(shown)) throw new Error(`The sandbox could not read ${shown}: ${output.slice(0, 200)}`);
  if (hidden && wasRead(hidden)) throw new Error(`The sandbox could read ${hidden}.`);
  return run.arrivals[0] - run.startedAt;
}
