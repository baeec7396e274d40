import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/setup.mjs";
import { keptFolder } from "./scratch.mjs";

export const LARGE_PROJECT_FILES = 50_000;
const FILES_PER_FOLDER = 50;
const FOLDERS_PER_PACKAGE = 20;

/** The example project with `extraFiles`, as a git repository. */
export function smallProject(bench, extraFiles = {}) {
  const project = join(bench.folder, "project");
  cpSync(join(root, "examples/cart"), project, { recursive: true });
  for (const [name, text] of Object.entries(extraFiles)) writeFileSync(join(project, name), text);
  commitAll(project, bench);
  return project;
}

/**
 * The example project, an untracked .env, and 50,000 tracked files with this `extension` in a tree under `top`.
 * Each of the tree's folders also has an index.js. It is kept between runs, so a measure must not change it.
 */
export function largeProject(bench, { top, extension }) {
  const recipe = [top, extension, LARGE_PROJECT_FILES, String(writeTree)];
  return keptFolder(bench.scratch, `project-${top}`, recipe, (project) => {
    cpSync(join(root, "examples/cart"), project, { recursive: true });
    writeTree(join(project, top), extension);
    commitAll(project, bench);
    writeFileSync(join(project, ".env"), "TOKEN=not-a-real-token\n");
  });
}

function writeTree(top, extension) {
  for (let index = 0; index < LARGE_PROJECT_FILES / FILES_PER_FOLDER; index++) {
    const folder = join(top, `package-${Math.floor(index / FOLDERS_PER_PACKAGE)}`, `module-${index}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "index.js"), `export const module = ${index};\n`);
    for (let file = 0; file < FILES_PER_FOLDER; file++) {
      const line = `// File ${file} of module ${index}.\n`;
      writeFileSync(join(folder, `file-${file}.${extension}`), line.repeat(40));
    }
  }
}

function commitAll(project, bench) {
  const env = { PATH: bench.path, HOME: bench.folder };
  // Left to itself, git would pack a large repository in the background, during the rounds.
  const settings = ["user.name=Bench", "user.email=bench@example.com", "gc.auto=0", "maintenance.auto=false"];
  const flags = settings.flatMap((setting) => ["-c", setting]);
  const git = (...args) => execFileSync("git", [...flags, ...args], { cwd: project, env });
  git("init", "-q", "-b", "main");
  git("add", "-A");
  git("commit", "-q", "-m", "Start");
  // As in a clone. Loose objects would double the number of files.
  git("repack", "-a", "-d", "-q", "--window=0");
}
