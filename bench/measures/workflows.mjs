// Durable steps in a chain and in a fan-out, beside LangGraph on SQLite, and how a fan-out grows.
import { cli } from "../../scripts/setup.mjs";
import { installLangGraph } from "../support/peers.mjs";
import { smallProject } from "../support/projects.mjs";
import { fastestFirst, figureOf, interleave } from "../support/rounds.mjs";
import { runNode } from "../support/run.mjs";
import { formatFigure } from "../support/table.mjs";
import { newPaddockUser, newUser } from "../support/user.mjs";
import { chainOf, fanOutOf, timeLangGraph, timePaddock, weighPaddock } from "../support/workflows.mjs";

const ROUNDS = 9;
const TIMES_FASTER = 3;
const WAITING = 5;
/** It is never called. Its key gives the redactor something to look for. */
const MODEL = { baseUrl: "http://127.0.0.1:9/v1" };

export async function measure(bench) {
  const peers = await installLangGraph(bench.scratch);
  const cwd = smallProject(bench);
  const asPaddock = (governed) => ({ cwd, env: newPaddockUser(bench, MODEL, { governed }) });
  const paddockOn = (job, governed = false) => {
    const options = asPaddock(governed);
    return () => timePaddock(job.runArgs, job, options);
  };
  const besideForms = (job, forms) => {
    const contenders = { paddock: paddockOn(job), governed: paddockOn(job, true) };
    for (const form of forms) {
      const options = { cwd, env: newUser(bench) };
      contenders[form] = () => timeLangGraph(peers, form, job, options);
    }
    return interleave(contenders, { rounds: ROUNDS });
  };

  const chain = chainOf(bench.folder, 1000);
  const [small, large] = [fanOutOf(bench.folder, 1000), fanOutOf(bench.folder, 10_000)];
  const ofChain = await besideForms(chain, ["looping node", "task a step"]);
  const ofFanOut = await besideForms(small, ["Send an item", "task an item"]);
  const growth = await interleave({ small: paddockOn(small), large: paddockOn(large) }, { rounds: ROUNDS });
  return [
    ...rowsBesidePeer("chain of 1,000 steps", ofChain),
    ...rowsBesidePeer("fan-out of 1,000 items", ofFanOut),
    {
      name: "fan-out of 10,000 items",
      unit: "ms",
      paddock: figureOf(growth.large, "ms"),
      peer: figureOf(growth.small, "ms"),
      peerName: "1,000 items",
      target: { ratio: 12 },
    },
    ...(await rowsOfLargest(bench, () => asPaddock(true))),
  ];
}

function rowsBesidePeer(name, { paddock, governed, ...forms }) {
  const rowOf = (key) => {
    const figures = Object.entries(forms).map(([form, result]) => [form, figureOf(result, key)]);
    const [[form, peer], ...others] = fastestFirst(figures);
    const listed = others.map(([other, result]) => `${other} ${formatFigure(result, "ms")}`);
    const note = `LangGraph's other forms: ${listed.join(", ")}`;
    return { unit: "ms", paddock: figureOf(paddock, key), peer, peerName: `LangGraph, ${form}`, note };
  };
  return [
    { ...rowOf("ms"), name, target: { ratio: 1 / TIMES_FASTER } },
    { ...rowOf("ms"), name: `${name}, governed`, paddock: figureOf(governed, "ms"), note: undefined },
    { ...rowOf("wholeMs"), name: `${name}, whole command` },
  ];
}

async function rowsOfLargest(bench, newOptions) {
  const [plain, waiting] = [fanOutOf(bench.folder, 100_000), fanOutOf(bench.folder, 100_000, "go")];
  const contenders = {
    run: () => weighPaddock(plain.runArgs, plain, newOptions()),
    resume: () => weighResume(waiting, newOptions()),
  };
  const { run, resume } = await interleave(contenders, { rounds: 3, warmUps: 0 });
  const rowsOf = (name, result, target) => [
    { name: `${name}, whole command`, unit: "ms", paddock: figureOf(result, "wholeMs") },
    { name: `${name}, memory`, unit: "MB", paddock: figureOf(result, "mb"), target },
  ];
  return [
    ...rowsOf("fan-out of 100,000 items", run, { under: 500 }),
    ...rowsOf("resume after 100,000 items", resume),
  ];
}

/** The run is left waiting after its last item, so that every resume has the same journal to replay. */
async function weighResume(job, options) {
  await runNode([cli, "workflow", ...job.runArgs, "--id", "big", "--json"], {
    ...options,
    exitCode: WAITING,
  });
  await runNode([cli, "workflow", "signal", "big", "go"], options);
  return weighPaddock(["resume", "big"], job, options);
}
