import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { shellWord } from "../../src/base/wording.ts";
import { partsOf } from "../../src/policy/shell/parts.ts";
import { decideCall } from "../../src/policy/tool-rules.ts";
import { requireProgram, scratchFolder, writeFiles } from "../support/world.ts";
import { withTools } from "./layers.ts";

const WRAPPERS = ["bash", "sh", "env", "nice", "timeout", "xargs", "find", "stdbuf"];

/** Real bash, whose PATH has only the wrappers and two stand-ins, `aa` and `bb`, that log their calls. */
function realBash() {
  const base = scratchFolder();
  const bin = join(base, "bin");
  const standIn = (name) => `#!/bin/sh\nprintf '%s\\0' "${name} $*" >> "$LOG"\n`;
  writeFiles(bin, { aa: standIn("aa"), bb: standIn("bb") });
  for (const name of WRAPPERS) symlinkSync(requireProgram(name), join(bin, name));
  return (script) => {
    // Its own folder and log, since a background job can outlive its script.
    const cwd = mkdtempSync(join(base, "run-"));
    const log = `${cwd}.log`;
    writeFileSync(log, "");
    const env = { PATH: bin, HOME: cwd, LOG: log, V: "bb x" };
    spawnSync(join(bin, "bash"), ["--norc", "-c", "--", script], {
      cwd,
      env,
      stdio: ["ignore", "pipe", "pipe"],
      timeout: 5000,
    });
    return { calls: readFileSync(log, "utf8").split("\0").slice(0, -1), files: readdirSync(cwd) };
  };
}

const program = fc.constantFrom("aa", "aa", "aa", "bb", "'b'b", "b\\b", '"bb"', "$'\\x62b'", "b\\\nb");
const argument = fc.constantFrom(
  "",
  "x",
  "'y; bb'",
  '"$V"',
  "$V",
  "$NONE",
  "{p,q}",
  "a#b",
  "\\;",
  "2>&1",
  ">out",
  "*",
);
const simple = fc.tuple(program, argument, argument).map((words) => words.join(" "));

const JOINS = ["; ", " && ", " || ", " | ", " & ", "\n", " # '\n"];
const FRAMES = [
  (inner) => `( ${inner} )`,
  (inner) => `{ ${inner}; }`,
  (inner) => `if ${inner}; then aa; else bb; fi`,
  (inner) => `for v in 1; do ${inner}; done`,
  (inner) => `while aa; do ${inner}; break; done`,
  (inner) => `case x in y) bb;; x) ${inner};; esac`,
  (inner) => `aa $( ${inner})`,
  (inner) => `aa "\${NONE:-$( ${inner})}"`,
  (inner) => `aa \`${inner.replace(/[\\`$]/g, "\\$&")}\``,
  (inner) => `aa <(${inner})`,
  (inner) => `v=$( ${inner})`,
  (inner) => `[[ -n $( ${inner}) ]]`,
  (inner) => `{ aa <<E${inner.length}\n'$( ${inner})'\nE${inner.length}\n}`,
  (inner) => `{ aa <<'E${inner.length}'\n$( ${inner})\nE${inner.length}\n}`,
  (inner) => `bash -c ${shellWord(inner)}`,
  (inner) => `sh -ec ${shellWord(inner)}`,
  (inner) => `eval ${shellWord(inner)}`,
  (inner) => `trap ${shellWord(inner)} EXIT`,
  (inner) => `find . -maxdepth 0 -exec bash -c ${shellWord(inner)} {} \\;`,
  ...["env A=1", "nice -n 1", "timeout 5", "xargs", "command", "stdbuf -oL", "time", "!", "A=1"].map(
    (wrapper) => (inner) => `${wrapper} ${inner}`,
  ),
];
const { script } = fc.letrec((tie) => ({
  script: fc.oneof(
    { maxDepth: 3 },
    simple,
    fc.tuple(tie("script"), fc.constantFrom(...JOINS), tie("script")).map((pieces) => pieces.join("")),
    fc.tuple(fc.constantFrom(...FRAMES), tie("script")).map(([frame, inner]) => frame(inner)),
  ),
}));

/** A well-formed script with stray syntax dropped into it. None of these can spell a path. */
const stray = fc.constantFrom(..."'\"`\\$#(){};&|<>\n !=[]", "\\\n", "$(", "${", "<<", " bb ", "");
const damaged = fc
  .tuple(script, fc.array(fc.tuple(fc.nat(), stray), { minLength: 1, maxLength: 2 }))
  .map(([text, edits]) =>
    edits.reduce((result, [at, piece]) => {
      const position = at % (result.length + 1);
      return result.slice(0, position) + piece + result.slice(position + (piece === "" ? 1 : 0));
    }, text),
  );

test.each([
  ["well-formed", script, 0.7],
  ["damaged", damaged, 0.2],
])("whatever bash runs for a %s script, the rules have seen", (_name, scripts, shareKnown) => {
  const run = realBash();
  const onlyAa = withTools({ default: "deny", allow: ["shell(aa *)"] });
  const all = fc.sample(scripts, { seed: 11, numRuns: 300 });
  const known = all.filter((command) => !partsOf(command).some(({ isUnknown }) => isUnknown));
  let callsSeen = 0;
  for (const command of known) {
    const { calls, files } = run(command);
    for (const call of calls) {
      callsSeen++;
      const exactly = withTools({ deny: [`shell(${call.trim().replace(/[^\w\s]/g, "\\$&")})`] });
      expect(decideCall(exactly, { name: "shell", command }).verdict, `${call} in ${command}`).not.toBe(
        "allow",
      );
    }
    if (decideCall(onlyAa, { name: "shell", command }).verdict !== "allow") continue;
    expect([...calls.filter((call) => !call.startsWith("aa ")), ...files], command).toEqual([]);
  }
  // A parser that gave up on everything would pass the rest.
  expect(known.length / all.length).toBeGreaterThan(shareKnown);
  expect(callsSeen).toBeGreaterThan(100);
});
