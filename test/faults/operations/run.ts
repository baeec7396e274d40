import { expect } from "vitest";
import { call, calls } from "../../support/scripted-model.ts";
import { eventsOf, newSession, type Operation } from "./operation.ts";

const CAP_USD = 1;
const contentOf = (path) => `${path}\n`.repeat(1000);

/** By turns a file tool, and a command that leaves behind a process which ignores SIGTERM. */
function writing(number) {
  const path = `run-${number}.txt`;
  if (number % 2 === 0) return call("write_file", { path, content: contentOf(path) });
  const command = `(trap '' TERM; sleep 60) >/dev/null 2>&1 & yes ${path} | head -1000 > ${path} && echo ${path} was created.`;
  return call("shell", { command });
}

/** An agent that writes a file at each step until its cap stops it. A result that the model saw is acknowledged. */
export const run: Operation = {
  name: "run",
  opens: /^insert into "locks"/,
  closes: /^update "sessions"/,
  hasLayer: true,

  prepare(site, { mayStall }) {
    const results = new Set<string>();
    let steps = 0;
    site.provider.answer = ({ body }) => {
      for (const { role, content } of body.messages) if (role === "tool") results.add(content);
      return calls(writing(++steps));
    };
    const acknowledged = () => [...results].flatMap((text) => /^(\S+) was created/.exec(text)?.[1] ?? []);
    const args = ["--max-cost-usd", String(CAP_USD), "Write files."];

    return {
      args: ["run", ...(mayStall ? ["--max-seconds", "6"] : []), ...args],
      capUsd: CAP_USD,
      isMidway: (aftermath) => newSession(aftermath)?.status === "running",

      async recover(aftermath) {
        const id = newSession(aftermath)?.id;
        const stored = eventsOf(aftermath.now, id);
        const storedResults = stored.filter(({ type }) => type === "tool_result");
        const isLogged = (path) => storedResults.some(({ data }) => data.includes(`${path} was created`));
        expect(acknowledged().filter(isLogged), "Tool results were lost").toEqual(acknowledged());

        // The cap is not given again: the session must remember it.
        const hasBegun = stored.some(({ type }) => type === "turn_started");
        const { result, stderr } = await site.world.run(hasBegun ? ["--resume", id, "Go on."] : args);
        expect(result.error?.message, stderr).toMatch("max_cost_usd");
        const staged = site.stagedBy(result.id);
        expect(acknowledged()).not.toEqual([]);
        for (const path of acknowledged()) expect(staged[path], `${path} was lost`).toBe(contentOf(path));
        expect(Object.keys(staged), "A broken reply's call ran").not.toContain("broken.txt");
      },
    };
  },
};
