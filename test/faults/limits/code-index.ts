// The code index, and the flags and tools that lead to it.
import { join } from "node:path";
import { Command } from "commander";
import { expect, onTestFinished } from "vitest";
import { openIndex } from "../../../src/app/code/open-index.ts";
import { addCode } from "../../../src/cli/declarations/code.ts";
import { Holder } from "../../../src/code-index/holder.ts";
import { findImpact } from "../../../src/code-index/queries/impact.ts";
import { parserFor, withTree } from "../../../src/code-index/syntax/parsers.ts";
import { parseTarget } from "../../../src/code-index/target.ts";
import { Holdings } from "../../../src/code-index/thread/holdings.ts";
import { IndexThread } from "../../../src/code-index/thread/thread.ts";
import { CODE_TOOLS } from "../../../src/tools/code/tools.ts";
import { scratchFolder, World } from "../../support/world.ts";
import { answeredAfter, pass } from "./clock.ts";
import { list, text } from "./sizes.ts";
import { openedApp, unaborted } from "./stand-ins.ts";

const CALLS = "(call) @call";

/** Gives what writes files, and then opens their index. */
async function project() {
  const world = new World();
  const app = await openedApp(world);
  return (files) => {
    world.write(files);
    return openIndex(app, undefined, { signal: unaborted() });
  };
}

export function parseFlags(declare, ...args) {
  const program = new Command().exitOverride().configureOutput({ writeErr() {} });
  declare(program, () => {});
  program.parse(args.map(String), { from: "user" });
}

const toolTakes = (name, input) =>
  CODE_TOOLS.find((tool) => tool.name === name).schema.safeParse(input).success;

async function indexesFiles(count, indexOf) {
  const index = await indexOf(Object.fromEntries(list(count, (each) => [`n${each}.py`, "a = 1\n"])));
  return !(await index.symbols({ target: "a" })).index.truncated;
}

async function listsResults(count, indexOf) {
  const index = await indexOf({ "a.py": `def used(): pass\n${"used()\n".repeat(count)}` });
  const uses = await index.references({ target: "used" });
  const matches = await index.query({ language: "python", query: CALLS });
  expect(matches.truncated).toBe(uses.truncated);
  return !uses.truncated;
}

/** What the index's thread holds, but in this one, where a lowered limit is seen. */
async function holdingsOf(source) {
  const holdings = new Holdings(join(scratchFolder(), "cache"));
  await holdings.update([{ path: "a.py", stamp: "1", bytes: Buffer.from(source) }], []);
  return holdings;
}

async function followsUsers(symbols) {
  const chain = list(symbols - 1, (each) => `def n${each + 1}(): n${each}()\n`);
  const holdings = await holdingsOf(`def n0(): pass\n${chain.join("")}`);
  const target = parseTarget("n0", { root: "/", cwd: "/" }, holdings.stamps);
  const { truncated, risk } = findImpact(await holdings.context(), { target, limit: 100 });
  if (truncated) throw new Error(`Truncated, with risk ${risk}.`);
}

async function mapsWhole(tokens, indexOf) {
  const named = (length) => indexOf({ "a.py": `def ${text(length)}(): pass\n` });
  const least = (await (await named(1)).map({})).tokens;
  return !(await (await named(1 + 3 * (tokens - least))).map({})).truncated;
}

async function queries(length, indexOf) {
  return (await indexOf({})).query({ language: "python", query: CALLS.padEnd(length) });
}

async function staysUnpacked(terms) {
  const holdings = await holdingsOf(list(terms).join("\n"));
  const unpacked = async () => (await holdings.context()).resolver.codebase.file("a.py");
  const first = await unpacked();
  return (await unpacked()) === first;
}

function holdsProjects(count) {
  const folder = scratchFolder();
  const projects = list(count, (each) => ({ stateFolder: join(folder, `n${each}`) }));
  const [first] = projects.map((each) => Holder.of(each));
  return Holder.of(projects[0]) === first;
}

function parsesIn(ms, parser) {
  const slow = {
    parse(...args) {
      pass(ms);
      return parser.parse(...args);
    },
    reset: () => parser.reset(),
  };
  return withTree(slow, "a = 1\n".repeat(1000), () => true) ?? false;
}

export function openThread(onEnd = undefined) {
  const thread = new IndexThread(onEnd);
  onTestFinished(() => thread.retire());
  return thread.use(unaborted(), ({ ask }) => ask("open", join(scratchFolder(), "cache")));
}

async function outlastsIdling(ms) {
  let isHeld = true;
  await openThread(() => {
    isHeld = false;
  });
  pass(ms);
  return isHeld;
}

export const CODE_SIZES = [
  ["codeFiles", indexesFiles, { given: project, lowerTo: 3 }],
  ["codeQueryCharacters", queries, { given: project, told: "The query is over 8192 characters" }],
  ["codeQueryCharacters", (n) => toolTakes("ast_query", { language: "python", query: text(n) })],
  ["defaultCodeResults", listsResults, { given: project }],
  ["codeResults", (limit) => toolTakes("find_references", { target: "a", limit })],
  ["codeResults", (n) => parseFlags(addCode, "code", "refs", "a", "--limit", n), { told: "from 1 to 10000" }],
  ["defaultCodeMapTokens", mapsWhole, { given: project, lowerTo: 20 }],
  ["codeMapTokens", (tokens) => toolTakes("repo_map", { tokens })],
  ["codeMapTokens", (n) => parseFlags(addCode, "code", "map", "--tokens", n), { told: "from 1 to 100000" }],
  ["codeImpactSymbols", followsUsers, { lowerTo: 5, told: "with risk high" }],
  ["codeTermsKept", staysUnpacked, { lowerTo: 10 }],
  ["codeIndexes", holdsProjects],
];

export const CODE_WAITS = [
  ["codeParseSeconds", parsesIn, { given: () => parserFor("python") }],
  ["codeQuerySeconds", (ms) => answeredAfter(ms, openThread), { told: "it took more than 60 s" }],
  ["codeIdleSeconds", outlastsIdling],
];
