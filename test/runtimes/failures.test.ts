import { describe, expect, test } from "vitest";
import { Redactor } from "../../src/base/redactor.ts";
import { Secret } from "../../src/base/secret.ts";
import { firstLineOf } from "../../src/tools/summary.ts";
import { useCommand } from "../support/command-agent.ts";
import { expectProblem } from "../support/expectations.ts";
import { markedSleep } from "../support/processes.ts";
import { useProvider } from "../support/scripted-provider.ts";
import { chatStream } from "../support/wire/openai-chat.ts";
import { World } from "../support/world.ts";

const CHAT = { api: "openai-chat", model: "coder" };
const WORK = "echo kept > kept.txt; echo early words >&2; echo last words >&2";

/** Runs a shell script in the place of an agent. */
async function runAs(runtime, script, { steps = [], flags = [], config = {}, env = undefined } = {}) {
  const world = new World();
  useCommand(world, ["sh", "-c", `${WORK}; ${script}`], { runtime, env });
  await useProvider(world, CHAT, steps);
  world.configure(config);
  return { world, run: await world.run([...flags, "Do the task."]) };
}

async function expectEnd({ world, run }, code, reason) {
  expectProblem(run, code, reason, /early words\n +last words/);
  expect(run.result.error.message).toMatch(reason);
  expect(await world.staged()).toEqual(["added kept.txt"]);
}

describe("an agent that goes wrong ends its turn with the reason and its last lines, and its work is kept", () => {
  test("a crash", async () => {
    await expectEnd(await runAs("command", "kill -SEGV $$"), 1, /ended with exit code 139/);
    await expectEnd(await runAs("acp", "exit 0"), 1, /ended with exit code 0 before it had finished/);
  });

  test("a crash in the middle of a reply, which is charged as an estimate", async () => {
    const stalls = (response) => void chatStream(response).delta({ content: "Half a reply" });
    const body = JSON.stringify({
      model: "coder",
      stream: true,
      messages: [{ role: "user", content: "Hi" }],
    });
    const ask = `curl -sN $OPENAI_BASE_URL/chat/completions -H "authorization: Bearer $OPENAI_API_KEY" -H content-type:application/json -d '${body}' > /tmp/reply`;
    const script = `${ask} & until grep -qs Half /tmp/reply; do sleep 0.02; done; exit 3`;
    const crashed = await runAs("command", script, { steps: [stalls], flags: ["--max-cost-usd", "1"] });
    await expectEnd(crashed, 1, /ended with exit code 3/);
    expect(crashed.run.ofType("model_result")).toMatchObject([{ usage: { estimated: true } }]);
    expect(crashed.run.result.usage.cost_usd).toBeGreaterThan(0);
  });

  test("a hang", async () => {
    const sleep = markedSleep();
    const config = { agent_silence_seconds: 2 };
    await expectEnd(await runAs("acp", sleep.command, { config }), 1, /hung: it was silent for 2 s/);
    // A program that reports no calls may be silent for as long as its turn lasts.
    const flags = ["--max-seconds", "3"];
    await expectEnd(await runAs("command", sleep.command, { config, flags }), 4, /max_seconds of 3/);
    expect(sleep.running()).toBe(0);
  });

  test("something other than JSON", async () => {
    const ended = await runAs("acp", "printf 'Please \\033[2Jlog in\\n'; cat");
    await expectEnd(ended, 1, /printed something other than JSON:\n +"Please .*log in"/);
    expect(ended.run.stderr).not.toContain("\x1b");
  });

  test("a flood", async () => {
    await expectEnd(await runAs("command", "yes"), 1, /more than 8 MiB of text/);
    await expectEnd(await runAs("acp", "cat /dev/zero"), 1, /a message of more than 32 MiB/);
    await expectEnd(await runAs("acp", `yes "$(printf %1000s)"`), 1, /flooded its output/);
    expectProblem((await runAs("command", "yes >&2")).run, 1, /flooded its output/);
  });
});

test("a program that is not there is named", async () => {
  for (const runtime of ["command", "acp"]) {
    const world = new World();
    useCommand(world, ["no-such-agent"], { runtime });
    await useProvider(world, CHAT, []);
    const run = await world.run();
    expect([run.code, run.stderr]).toEqual([1, expect.stringMatching(/no-such-agent/)]);
    if (runtime === "command") expect(run.stderr).toMatch(/could not start.*no-such-agent.*files\.mount/s);
  }
});

test("a secret in an agent's text or its last lines is redacted, however it is cut", async () => {
  const secret = "tok-0123456789abcdefghijklmnop";
  const script =
    "printf %.12s $API_TOKEN; sleep 0.1; echo $API_TOKEN | cut -c 13-; echo $API_TOKEN >&2; exit 1";
  const { run } = await runAs("command", script, { env: { API_TOKEN: secret } });
  const said = run.ofType("text_delta").map(({ text }) => text);
  expect(said.join("")).toMatch(/^\[redacted.*\]\n$/i);
  expect(run.stdout + run.stderr).not.toContain(secret.slice(0, 12));

  // The quote of a stray line ends within the secret, and the stderr that is kept begins within it.
  const divided = "printf '%s%3980s' $API_TOKEN . >&2; sleep 0.2; printf '%180s%s\\n' . $API_TOKEN; cat";
  const world = new World();
  useCommand(world, ["sh", "-c", divided], { runtime: "acp", env: { API_TOKEN: secret } });
  await useProvider(world, CHAT, []);
  const { message } = (await world.run()).result.error;
  expect(message).toMatch(/other than JSON:\n.*\[redacted\].*Its last lines:\n +\[redacted\]/s);
});

test("the summary of a call that failed holds no part of a secret", () => {
  const secret = "tok-0123456789abcdefghijklmnop";
  const redactor = new Redactor();
  redactor.add(new Secret(secret));
  const start = "x".repeat(180);
  expect(firstLineOf(`\n${start} ${secret}\nmore`, redactor)).toBe(`${start} [redacted]`);
});
