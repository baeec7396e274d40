// `npm run test:removals [-- WORDS...]`: takes out each protection in turn, and sees its test fail.
// With words, only the protections that have one of them in "SECTION: PROTECTION".
import { availableParallelism } from "node:os";
import { agentsFolder, installAgents } from "../agents.mjs";
import { pathWithSandbox, setUp } from "../setup.mjs";

const path = pathWithSandbox(setUp());
// These need the packages that set-up installs.
const { Checkout } = await import("./checkout.mjs");
const { editedFiles, listRemovals } = await import("./list.mjs");

const reasonOf = (test) => test.failureMessages[0].split("\n")[0].slice(0, 200);

/** A test that fails anyway, or that a title does not find, would prove nothing. */
async function faultOfControl(checkout, [file, titles]) {
  const tests = await checkout.runTests(file, [...titles]);
  const failed = tests.find(({ status }) => status === "failed");
  if (failed) return `${file}: "${failed.title}" fails with nothing removed: ${reasonOf(failed)}`;
  const missing = [...titles].find((title) => !tests.some(({ fullName }) => fullName.includes(title)));
  return missing && `${file} has no test called "${missing}".`;
}

async function faultOfRemoval(checkout, removal) {
  const run = () => checkout.runTests(removal.test, [removal.title]);
  const tests = await checkout.withFiles(editedFiles(removal), run);
  const failed = tests.find(({ status }) => status === "failed");
  if (!failed) return `${removal.name}: ${tests.length} tests ran, and none failed.`;
  console.log(`caught  ${removal.name}\n        ${reasonOf(failed)}`);
}

/** Shares the items among the checkouts, and returns how many had a fault. */
async function countFaults(checkouts, items, faultOf) {
  const queue = items[Symbol.iterator]();
  let faults = 0;
  const work = async (checkout) => {
    for (const item of queue) {
      const fault = await faultOf(checkout, item).catch(
        (error) => `${item.name ?? item[0]}: ${error.message}`,
      );
      if (!fault) continue;
      console.log(`MISSED  ${fault}`);
      faults++;
    }
  };
  await Promise.all(checkouts.map(work));
  return faults;
}

function titlesByFile(removals) {
  const titles = new Map();
  for (const { test, title } of removals) titles.set(test, (titles.get(test) ?? new Set()).add(title));
  return titles;
}

const words = process.argv.slice(2);
const removals = listRemovals().filter(
  ({ name }) => words.length === 0 || words.some((word) => name.includes(word)),
);
if (removals.length === 0) throw new Error(`No protection in test/removals/ matches ${words.join(" or ")}.`);
if (removals.some(({ test }) => test.startsWith("test/agents/"))) installAgents();

const env = { ...process.env, PATH: path, PADDOCK_TEST_AGENTS: agentsFolder() };
const workers = Math.min(Number(process.env.PADDOCK_TEST_WORKERS ?? availableParallelism()), removals.length);
const checkouts = Array.from({ length: workers }, () => new Checkout(env));
try {
  await Promise.all(checkouts.map((checkout) => checkout.withFiles(new Map(), () => {})));
  const unfit = await countFaults(checkouts, titlesByFile(removals), faultOfControl);
  const missed = await countFaults(checkouts, removals, faultOfRemoval);
  console.log(`${removals.length - missed} of ${removals.length} removals made their test fail.`);
  if (unfit > 0) console.log(`${unfit} files of tests prove nothing, since they do not pass as they are.`);
  process.exitCode = unfit + missed > 0 ? 1 : 0;
} finally {
  for (const checkout of checkouts) checkout.remove();
}
