import { expect, test } from "vitest";
import { candidatesFor } from "../../src/cli/completion/candidates.ts";
import { buildProgram } from "../../src/cli/program.ts";
import { commandsOf } from "../support/commands.ts";

const newProgram = () => buildProgram(undefined, async () => {});

function helpOf(command) {
  let text = "";
  command.configureOutput({ writeOut: (more) => (text += more) }).outputHelp();
  return text;
}

/** The arguments of each `paddock` in a line of shell. */
function invocationsIn(line) {
  const words = line.match(/"\$\(|"[^"]*"|'[^']*'|[()]|[^\s()]+/g);
  const ends = (word) => /^(\||>|<|&&|#|\)|2>.*)$/.test(word);
  return words.flatMap((word, at) => {
    if (word !== "paddock") return [];
    const rest = [...words.slice(at + 1), ")"];
    return [rest.slice(0, rest.findIndex(ends)).map((each) => each.replace(/^(["'])(.*)\1$/, "$2"))];
  });
}

/** Flags with no command are for `main` to place, and a variable's value is not known here. */
const canBeParsed = (args) => /^[a-z]/.test(args[0] ?? "") && !args.some((word) => word.startsWith("$"));

test("every command has help, with an example of itself that parses", async () => {
  const commands = commandsOf(await newProgram());
  expect(commands.length).toBeGreaterThan(90);
  const faults = [];
  for (const { path, command } of commands) {
    const parameters = [
      command.description(),
      ...[...command.options, ...command.registeredArguments].map((each) => each.description),
    ];
    if (parameters.includes("")) faults.push(`${path} lacks a description.`);
    const lines = helpOf(command).split("\nExamples:\n")[1]?.trim().split("\n") ?? [];
    const examples = lines.flatMap(invocationsIn);
    if (!examples.some((args) => `${args.join(" ")} `.startsWith(`${path} `)))
      faults.push(`${path} has no example.`);
    for (const args of examples.filter(canBeParsed)) {
      const parsing = (await newProgram()).parseAsync(args, { from: "user" });
      await parsing.catch((error) => faults.push(`paddock ${args.join(" ")}: ${error.message}`));
    }
  }
  expect(faults).toEqual([]);
});

test.each([
  ["ap", ["apply", "approvals"]],
  ["compl", ["completion"]],
  ["audit ve", ["verify"]],
  ["apply --ac", ["--accept"]],
  ["--cont", ["--continue"]],
  ["--runtime cl", ["claude-code"]],
  ["run --json --runtime c", ["codex", "claude-code", "cursor", "command"]],
  ["run --runtime = q", ["qwen-code"]],
  ["run --agent diff --on", ["--on-ask"]],
  ["open --plan cod", ["codex"]],
  ["open codex cod", []],
  ["run --policy ", []],
  ["exec -- ls --st", []],
  ["nonsense a", []],
])("Tab after `paddock %s` offers %j", async (line, expected) => {
  const offered = candidatesFor(await newProgram(), line.split(" ")).map(({ word }) => word);
  expect(offered.sort()).toEqual(expected.sort());
});
