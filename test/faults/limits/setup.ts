// What an agent is set up with: children, skills, templates, and what is imported or adopted.
import { existsSync, readdirSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { copyForStudy } from "../../../src/adopt/study-copy.ts";
import { planSkills } from "../../../src/app/extensions/skills.ts";
import { Draft } from "../../../src/app/import/draft.ts";
import { Ledger } from "../../../src/app/import/ledger.ts";
import { Reader } from "../../../src/app/import/reader.ts";
import { readIndex } from "../../../src/app/templates/search.ts";
import { describeHost } from "../../../src/base/host.ts";
import { Redactor } from "../../../src/base/redactor.ts";
import { skillFileSections } from "../../../src/runtimes/briefing.ts";
import { listTree } from "../../../src/templates/files.ts";
import { delegateTool } from "../../../src/tools/delegate.ts";
import { skillsBriefing, skillTool } from "../../../src/tools/skills/skill-tool.ts";
import { pruneSnapshots, snapshotOf } from "../../../src/tools/skills/snapshots.ts";
import { projectAt } from "../../../src/workspace/project.ts";
import { policyOf } from "../../policy/layers.ts";
import { loopbackServer } from "../../support/loopback.ts";
import { scratchFolder, World, writeFiles } from "../../support/world.ts";
import { pass, slowServer } from "./clock.ts";
import { emptyFiles, folderWith, NEVER } from "./rig.ts";
import { list, text } from "./sizes.ts";

const SKILL = "---\ndescription: It works.\n---\nDo it.";

/** The second skill begins at the `size`th byte. */
async function loadsSecondSkill(size) {
  const world = new World();
  writeFiles(world.home, { "skills/a/SKILL.md": SKILL.padEnd(size - 1), "skills/b/SKILL.md": SKILL });
  const host = describeHost(world.env, world.project);
  const { skills } = await planSkills({
    app: { host },
    project: projectAt(host, world.project),
    agent: { definition: {} },
    prepared: { policy: policyOf(), backend: {}, survey: { scan: { rules: { denies: () => false } } } },
    options: {},
  });
  return skills.length === 2;
}

/** Of unequal lengths, so that an equal share would cut some. */
function describedIn(total) {
  const lengths = [...list(19, () => 1000), 500, total - 19_500];
  return lengths.map((length, index) => ({ name: `n${index}`, folder: "f", description: text(length) }));
}

async function listsSkillFiles(count) {
  const tool = skillTool([{ name: "a", folder: "f", body: "", paths: list(count) }]);
  return !(await tool.run({ name: "a" })).output.includes("and 1 more");
}

async function keepsSkillCopy(ms) {
  const home = scratchFolder();
  const files = [{ path: "a", bytes: Buffer.alloc(0) }];
  const copy = snapshotOf(home, { name: "a", files });
  utimesSync(dirname(copy), new Date(), new Date());
  pass(ms);
  await pruneSnapshots(home);
  return existsSync(copy);
}

function importsAll(read) {
  const ledger = new Ledger();
  read(new Reader(ledger));
  for (const { reason } of ledger.skipped) throw new Error(reason);
}

function importsSettings(size) {
  const file = join(folderWith({ "a.json": "{}".padEnd(size) }), "a.json");
  importsAll((reader) => reader.settings(file, z.unknown()));
}

const importsFolder = (count) => importsAll((reader) => reader.list(emptyFiles(count), ".md"));

function importsRules(count) {
  const draft = new Draft(join(scratchFolder(), "policy"), z.unknown(), () => {});
  draft.append(["deny"], ["first"]);
  return draft.append(["deny"], list(count - 1));
}

function showsForStudy(size) {
  const root = folderWith({ a: "".padEnd(size, "some words\n") });
  const survey = { project: { root }, scan: { denied: [], files: ["a"] } };
  return copyForStudy(survey, root, scratchFolder(), new Redactor()).shown.length === 1;
}

const INDEX = '{"templates":[]}';

function indexAt(template_index, home = scratchFolder()) {
  return readIndex({ host: { home, env: {} }, config: { template_index } }, { signal: NEVER });
}

const serving = (body) => loopbackServer((_request, response) => response.end(body));

async function usesCachedIndex(ms) {
  const [{ origin, requests }, home] = [await serving(INDEX), scratchFolder()];
  await indexAt(origin, home);
  for (const path of readdirSync(home, { recursive: true }))
    utimesSync(join(home, path), new Date(), new Date());
  pass(ms);
  await indexAt(origin, home);
  return requests.length === 1;
}

export const SETUP_SIZES = [
  ["childTaskCharacters", (n) => delegateTool([]).schema.safeParse({ agent: "a", task: text(n) }).success],
  ["allSkillsBytes", loadsSecondSkill, { lowerTo: 1000 }],
  ["skillBriefingCharacters", (n) => !skillsBriefing(describedIn(n)).includes("…")],
  ["skillBriefingCharacters", (n) => !skillFileSections(describedIn(n)).join().includes("…")],
  ["shownSkillFiles", listsSkillFiles],
  ["importedFileBytes", importsSettings, { lowerTo: 1000, told: "larger than" }],
  ["importedFiles", importsFolder, { lowerTo: 5, told: "Only its first 5 entries are read" }],
  ["importedRules", importsRules, { told: "deny would have over 2000 entries" }],
  ["templateEntries", (n) => listTree(emptyFiles(n), () => true), { lowerTo: 5, told: "more than 5 files" }],
  [
    "templateIndexBytes",
    (n) => indexAt("a.json", folderWith({ "a.json": INDEX.padEnd(n) })),
    { told: "1 MiB" },
  ],
  ["templateIndexBytes", async (n) => indexAt((await serving(INDEX.padEnd(n))).origin), { told: "1 MiB" }],
  ["adoptFileBytes", showsForStudy, { lowerTo: 1000 }],
];

export const SETUP_WAITS = [
  ["skillSnapshotDays", keepsSkillCopy],
  [
    "templateIndexSeconds",
    async (ms) => indexAt((await slowServer(ms, INDEX)).origin),
    { told: "30 seconds" },
  ],
  ["templateIndexAgeSeconds", usesCachedIndex],
];
