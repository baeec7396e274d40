// A project's files, an agent's commits, and archives.
import { execFileSync } from "node:child_process";
import { closeSync, createReadStream, openSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { vi } from "vitest";
import { Archive } from "../../../src/app/backup/archive.ts";
import { readPatch } from "../../../src/app/service/changes.ts";
import { describeHost } from "../../../src/base/host.ts";
import { Redactor } from "../../../src/base/redactor.ts";
import { FileRules } from "../../../src/policy/file-rules.ts";
import { encodeHeader, paddingAfter } from "../../../src/workspace/archive/blocks.ts";
import { unpackArchive } from "../../../src/workspace/archive/unpack.ts";
import { requireRepository } from "../../../src/workspace/branch/user-repository.ts";
import { captureCommits } from "../../../src/workspace/commits/capture.ts";
import { Pace } from "../../../src/workspace/commits/pace.ts";
import { scanFolder, scanFollowingLinks } from "../../../src/workspace/scan.ts";
import { Originals } from "../../../src/workspace/staging/originals.ts";
import { stagedIn } from "../../support/in-process.ts";
import { tarOf } from "../../support/workspaces.ts";
import { requireProgram, scratchFolder, World } from "../../support/world.ts";
import { stopTimersAndSleep } from "./clock.ts";
import { CALLER, emptyFiles, folderWith, NEVER, oneStep, runIn, serviceAfter } from "./rig.ts";
import { list, path, text } from "./sizes.ts";

const NO_RULES = new FileRules({ denied: [], read_only: [], reveal: [], governing: [] });
const writing = (size) => oneStep({ run: `head -c ${size} /dev/zero > a` });

async function stagesFile(size) {
  const world = new World();
  const { id } = await runIn(world, writing(size));
  return (await stagedIn(world, id)).length === 1;
}

async function givesPatch(size) {
  const world = new World({ a: "a" });
  const settings = { workspaces: { app: { path: world.project } } };
  const { service, result } = await serviceAfter(writing(size - 1), { world, settings });
  return readPatch(service, CALLER, result.id);
}

function seesInFolder(length) {
  return scanFollowingLinks(folderWith({ [`${path(length)}/a`]: "" }), NO_RULES).files.length === 1;
}

async function copiesAside(count) {
  const [root, folder] = [emptyFiles(count), scratchFolder()];
  const originals = new Originals(folder, root, Number.POSITIVE_INFINITY, { save() {} });
  await originals.keep({ scan: scanFolder(root, NO_RULES) }, NEVER);
  return readdirSync(join(folder, "originals")).length === count;
}

function unpacks(...blocks) {
  return unpackArchive(Readable.from([Buffer.concat(blocks)]), scratchFolder(), { strip: 0 });
}

function takesHeader(size) {
  const record = Buffer.from(`${`${size} comment=`.padEnd(size - 1, "a")}\n`);
  const header = encodeHeader({ path: "h", type: "ExtendedHeader", size });
  return unpacks(header, record, paddingAfter(size), tarOf(["a", "a"]));
}

/** What is saved must be restored too. */
async function backsUp(length) {
  const folder = folderWith({ a: "a" });
  const descriptor = openSync(join(folder, "backup"), "w");
  const archive = new Archive(descriptor, NEVER);
  await archive.add(path(length), join(folder, "a"));
  archive.finish();
  closeSync(descriptor);
  if (archive.unreadable.length > 0) return false;
  return unpackArchive(createReadStream(join(folder, "backup")), scratchFolder(), {
    strip: 0,
    isBackup: true,
  });
}

const COMMIT_START = "author A <a@b> 1 +0000\ncommitter A <a@b> 1 +0000\n\n";
const OVERHEAD = `tree ${text(40)}\n${COMMIT_START}`.length;

/** An agent's line of commits, each with the same empty files. Gives the messages that are kept, or throws why not. */
async function keptOf(messages, files = []) {
  const [agent, user] = [new World(), folderWith({ "objects/info/packs": "" })];
  agent.git("init", "-q");
  const git = (args, input) =>
    execFileSync("git", args, { cwd: agent.project, env: agent.env, input, encoding: "utf8" }).trim();
  const blob = git(["hash-object", "-w", "--stdin"], "");
  const tree = git(["mktree"], files.map((name) => `100644 blob ${blob}\t${name}\n`).join(""));
  let tip = "";
  for (const message of messages) {
    const commit = `tree ${tree}\n${tip && `parent ${tip}\n`}${COMMIT_START}${message}`;
    tip = git(["hash-object", "-w", "-t", "commit", "--stdin"], commit);
  }
  const capture = {
    git: requireProgram("git"),
    scratch: join(agent.base, "scratch"),
    repository: { gitFolder: user, commonFolder: user },
    written: { root: agent.project, folder: ".git" },
    redactor: new Redactor(),
    blobs: { add: String },
    omissionOf: (path) => ({ path, reason: "ignored" }),
  };
  const { commits, lost } = await captureCommits(capture, tip);
  if (lost) throw new Error(lost);
  return commits.map(({ message }) => message);
}

function knowsBranches(size) {
  const world = new World({ ".git/HEAD": "ref: refs/heads/main\n", ".git/refs/a": "", ".git/objects/a": "" });
  world.write({ ".git/packed-refs": "\n".repeat(size) });
  return requireRepository(describeHost(world.env, world.project), { root: world.project });
}

async function goesOnReading(ms) {
  stopTimersAndSleep();
  const pace = new Pace();
  // It judges by when its next pause was due, which is a stretch after the last.
  vi.advanceTimersByTime(ms - 20);
  await pace.step();
  vi.advanceTimersByTime(20);
  await pace.step();
}

const MIB = 1024 * 1024;
const commitOfSize = (size) => keptOf([text(size - OVERHEAD)]);

export const WORKSPACE_SIZES = [
  ["projectEntries", (n) => scanFolder(emptyFiles(n), NO_RULES), { lowerTo: 5, told: "more than 5 files" }],
  ["stagedFileBytes", stagesFile, { lowerTo: 1000 }],
  ["stagedPathBytes", seesInFolder],
  ["patchBytes", givesPatch, { lowerTo: 1000, told: "too much for a patch" }],
  ["originalFiles", copiesAside, { lowerTo: 5 }],
  ["archiveHeaderBytes", takesHeader, { told: "an extended header of over 1 MiB" }],
  ["backupPathBytes", backsUp],
  ["commits", (n) => keptOf(list(n)), { lowerTo: 3, told: "there are over 3 of them" }],
  ["commitsPaths", (n) => keptOf(["a"], list(n)), { lowerTo: 3, told: "they change over 3 paths" }],
  ["commitsBytes", commitOfSize, { lowerTo: MIB, told: /over 1 MiB|too large/ }],
  ["gitTreeBytes", commitOfSize, { lowerTo: 1000, told: "is over 1000 bytes" }],
  ["commitMessageCharacters", async (n) => (await keptOf([text(n)]))[0] === text(n)],
  ["gitRefsBytes", knowsBranches, { lowerTo: 1000, told: "its branches are not known" }],
];

export const WORKSPACE_WAITS = [["gitReadSeconds", goesOnReading, { told: "they take over 120 s to read" }]];
