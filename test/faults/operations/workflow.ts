import { join } from "node:path";
import { expect } from "vitest";
import { says } from "../../support/scripted-model.ts";
import { fanOut, promptOf } from "../../support/workflow-models.ts";
import { cel, workflow as workflowCommand } from "../../support/workflows.ts";
import { writeFiles } from "../../support/world.ts";
import { eventsOf, newSession, type Operation, succeeds } from "./operation.ts";

const CAP_USD = 2;
const EFFECTS = ["first", "second"];

/** Two effects that may not be repeated, with questions to a model between them, and then more until the cap. */
function definitionOf({ effects }, { tag, mayStall }) {
  const effect = (id, text) => {
    const { run, env } = effects.does(`${tag}-${id}`);
    return { id, run: `echo "$TEXT" > ${id}.txt && ${run}`, env: { ...env, TEXT: text } };
  };
  const asking = (id, items) => {
    const prompt = `${id} ${cel("item")}`;
    const patience = mayStall ? { timeout: "3s", retry: 2 } : {};
    return fanOut(items, { id, max_concurrent: 2, do: { model: { prompt }, ...patience } });
  };
  return {
    limits: { max_cost_usd: CAP_USD },
    steps: [
      effect("first", "begun"),
      { ...asking("ask", 3), needs: ["first"] },
      { ...effect("second", cel("steps.ask.output")), needs: ["ask"] },
      { ...asking("spend", 20), needs: ["second"] },
    ],
  };
}

/** A step is acknowledged once its effect has been seen outside, or once its result is stored. */
export const workflow: Operation = {
  name: "workflow",
  opens: /^insert into "locks"/,
  closes: /^commit/,
  hasLayer: true,

  prepare(site, round) {
    const { world, effects, provider, scratch } = site;
    const id = round.tag;
    const prompts = [];
    provider.answer = (request) => {
      prompts.push(promptOf(request));
      return says(promptOf(request).toUpperCase());
    };
    writeFiles(scratch, { "flow.yaml": JSON.stringify(definitionOf(site, round)) });
    const args = ["run", join(scratch, "flow.yaml"), "--id", id];
    const timesOf = (step) => effects.times(`${id}-${step}`);

    /** The person looks at the outside world before saying whether a step that is in doubt should run again. */
    async function answer({ id: approval, name }) {
      const choice = timesOf(name) > 0 ? ["workflow", "skip", id, name] : ["approvals", "approve", approval];
      await succeeds(site, choice);
    }

    /** The fault may have failed a step, or left one in doubt, or both. */
    async function carryOn(first) {
      let last = await workflowCommand(world, first);
      for (let left = 2; left > 0 && ["waiting", "failed"].includes(last.result.status); left--) {
        for (const approval of last.result.approvals ?? []) await answer(approval);
        last = await workflowCommand(world, ["resume", id, "--retry"]);
      }
      return last;
    }

    return {
      args: ["workflow", ...args],
      capUsd: CAP_USD,
      isMidway: (aftermath) => newSession(aftermath)?.status === "running",

      async recover(aftermath) {
        const finished = eventsOf(aftermath.now, id)
          .map(({ data }) => JSON.parse(data))
          .filter(({ type, status }) => type === "step_finished" && status === "completed")
          .map(({ step }) => step.replace(/\[(\d+)\]/, " $1"));
        prompts.length = 0;
        const { result, stderr } = await carryOn(newSession(aftermath) ? ["resume", id] : args);

        expect(result.error?.message, stderr).toMatch("max_cost_usd");
        const repeated = prompts.filter((prompt) => finished.includes(prompt));
        expect(repeated, "Finished steps ran again").toEqual([]);
        expect(EFFECTS.map(timesOf), "An effect did not happen just once").toEqual([1, 1]);
        expect(site.stagedBy(id), "A step's work was lost").toEqual({
          "first.txt": "begun\n",
          "second.txt": '["ASK 0","ASK 1","ASK 2"]\n',
        });
      },
    };
  },
};
