// One step of a read_file loop, timed at the server from the first request to the last.
import { join } from "node:path";
import { cli } from "../../scripts/setup.mjs";
import { withModel } from "../support/model.mjs";
import { installPeers } from "../support/peers.mjs";
import { smallProject } from "../support/projects.mjs";
import { fastestFirst, interleave } from "../support/rounds.mjs";
import { runNode } from "../support/run.mjs";
import { formatFigure } from "../support/table.mjs";
import { newPaddockUser, newUser } from "../support/user.mjs";

const STEPS = 200;
const PROMPT = "Read notes.txt.";
// About 1 KB, so that 200 copies fit in the context and no step is a compaction.
const LINES = Array.from(
  { length: 20 },
  (_, index) => `Note ${index}: a line of ordinary length, to be read.`,
);
const READS = Array(STEPS).fill({ name: "read_file", input: { path: "notes.txt" } });

export async function measure(bench) {
  const peers = await installPeers(bench.scratch);
  const cwd = smallProject(bench, { "notes.txt": `${LINES.join("\n")}\n` });

  const { paddock, ...peerResults } = await withModel((model) => {
    const loop = (args, env) => () => timeStep(model, args, { cwd, env });
    const peerLoop = (script) => loop([join(peers, script), model.baseUrl, PROMPT], newUser(bench));
    const contenders = {
      paddock: loop([cli, "run", PROMPT], newPaddockUser(bench, model, { governed: true })),
      "pi-agent-core": peerLoop("pi-loop.mjs"),
      "AI SDK": peerLoop("ai-sdk-loop.mjs"),
    };
    return interleave(contenders, { rounds: 11 });
  });

  const [[peerName, peer], [otherName, other]] = fastestFirst(Object.entries(peerResults));
  const note = `the other peer, ${otherName}: ${formatFigure(other, "ms")}`;
  return [{ name: `step of ${STEPS}`, unit: "ms", paddock, peer, peerName, target: { ratio: 1 }, note }];
}

async function timeStep(model, args, options) {
  const { arrivals, toolResults } = await model.play(READS, () => runNode(args, options));
  // Line by line, since Paddock numbers them.
  const wrong = toolResults.find((result) => !LINES.every((line) => result.includes(line)));
  if (wrong !== undefined) throw new Error(`A tool result lacks the file's text: ${wrong.slice(0, 200)}`);
  return (arrivals.at(-1) - arrivals[0]) / STEPS;
}
