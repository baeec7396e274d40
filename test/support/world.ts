import { execFileSync, spawn } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { findProgram, pathFolders } from "../../src/base/programs.ts";
import { removeTree } from "../../src/base/state-files.ts";
import { engineEnv } from "./cluster/engine-switch.ts";
import { changeLine } from "./in-process.ts";
import { eventually } from "./processes.ts";
import { scriptedModel } from "./scripted-model.ts";
import { storeVariables } from "./store.ts";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(REPOSITORY, "dist/paddock.cjs");
export const FAKE_KEY = "sk-fake-0123456789abcdefghij";

export function requireProgram(name) {
  const program = findProgram(name, pathFolders(process.env));
  if (!program) throw new Error(`${name} is not on the PATH. Run the tests with \`npm test\`.`);
  return program;
}

/** Node, bubblewrap and the system's programs, and nothing else of this machine's PATH. */
export const CLEAN_PATH = [
  ...new Set([dirname(requireProgram("bwrap")), dirname(process.execPath), "/usr/bin", "/bin"]),
].join(":");

/** A folder that is removed when the test ends. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "paddock-test-")));
  // A process that the test has just ended may still be making its last file there.
  onTestFinished(() => eventually(() => removeTree(folder)));
  return folder;
}

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    if (String(content).startsWith("#!")) chmodSync(file, 0o755);
  }
}

/** A user with a scratch home, a clean environment and one project, who runs the built CLI. */
export class World {
  base = scratchFolder();
  project = join(this.base, "project");
  userHome = join(this.base, "user");
  home = join(this.userHome, ".paddock");
  env = { PATH: CLEAN_PATH, HOME: this.userHome, FAKE_KEY, ...storeVariables(), ...engineEnv() };
  /** Written to config.yaml by `configure`. */
  config = {};
  command = [process.execPath, CLI];

  constructor(files = {}, { git = false, staging = undefined, policy = undefined } = {}) {
    mkdirSync(this.project);
    mkdirSync(this.home, { recursive: true });
    writeFiles(this.userHome, { ".gitconfig": "[user]\n\tname = Test\n\temail = test@example.com\n" });
    this.write(files);
    if (git) {
      this.git("init", "-q", "-b", "main");
      this.git("add", "-A");
      this.git("commit", "-q", "--allow-empty", "-m", "Start");
    }
    if (staging) this.configure({ staging });
    if (policy) this.setPolicy(policy);
  }

  path = (path) => join(this.project, path);
  read = (path) => readFileSync(this.path(path), "utf8");
  has = (path) => existsSync(this.path(path));
  write = (files) => writeFiles(this.project, files);
  git = (...args) =>
    execFileSync("git", args, { cwd: this.project, env: this.env, encoding: "utf8", stdio: "pipe" });

  setPolicy(policy) {
    writeFiles(this.home, { "policy.yaml": typeof policy === "string" ? policy : JSON.stringify(policy) });
  }

  configure(settings) {
    Object.assign(this.config, settings);
    writeFiles(this.home, { "config.yaml": JSON.stringify(this.config, null, 2) });
  }

  /** Starts the CLI. `stdin` is text to send, or "open" to leave it open; by default there is none. */
  start(args, { env = {}, cwd = this.project, stdin = undefined } = {}) {
    const [program, ...prefix] = this.command;
    const child = spawn(program, [...prefix, ...args], {
      cwd,
      env: { ...this.env, ...env },
      stdio: [stdin === undefined ? "ignore" : "pipe", "pipe", "pipe"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    if (stdin !== undefined && stdin !== "open") child.stdin.on("error", () => {}).end(stdin);
    const [stdout, stderr] = [[], []];
    child.stdout.on("data", (chunk) => stdout.push(chunk));
    child.stderr.on("data", (chunk) => stderr.push(chunk));
    const printed = () => String(Buffer.concat(stdout));
    const finished = new Promise((resolve) => {
      child.on("close", (code) => {
        resolve({
          code,
          bytes: Buffer.concat(stdout),
          stdout: printed(),
          stderr: String(Buffer.concat(stderr)),
        });
      });
    });
    return { child, printed, finished };
  }

  paddock = (args, options) => this.start(args, options).finished;

  /** The parsed output of a command run with --json. */
  async json(args) {
    const { stdout, stderr } = await this.paddock([...args, "--json"]);
    if (stdout === "") throw new Error(stderr);
    return JSON.parse(stdout);
  }

  /** Runs a shell script under `paddock exec`. */
  sh = (script, flags = [], options = undefined) =>
    this.paddock(["exec", ...flags, "--", "sh", "-c", script], options);

  /** Stages whatever a shell script changes. */
  async stage(script) {
    const run = await this.sh(`set -e; ${script}`, ["--staged"]);
    if (run.code !== 0) throw new Error(`The script failed with ${run.code}: ${run.stderr}`);
    return run;
  }

  /** Makes a scripted model, over HTTP, the default one. */
  async useModel(script, facts = {}) {
    const model = await scriptedModel(script);
    this.configure({
      model: "fake/coder",
      providers: { fake: { api: "openai-chat", base_url: model.baseUrl, api_key_env: "FAKE_KEY" } },
      models: {
        "fake/coder": { input_usd_per_mtok: 1, output_usd_per_mtok: 10, context_tokens: 200_000, ...facts },
      },
    });
    return model;
  }

  /** `paddock run --json`, with its events parsed. */
  async run(args = ["Do the task."], options = undefined) {
    const run = await this.paddock(["run", "--json", ...args], options);
    const events = parseLines(run.stdout);
    return {
      ...run,
      events,
      result: events.at(-1),
      ofType: (type) => events.filter((event) => event.type === type),
    };
  }

  /** One turn of a scripted model. `outputs` are the tool results as the model received them. */
  async turn(script, flags = [], options = undefined) {
    const model = await this.useModel(script);
    const run = await this.run([...flags, "Do the task."], options);
    return { ...run, model, outputs: model.toolOutputs() };
  }

  /** Each staged file as "kind path". */
  async staged(...id) {
    const { files } = await this.json(["diff", ...id]);
    return files.map(changeLine);
  }

  async auditEntries() {
    return parseLines((await this.paddock(["audit", "export"])).stdout);
  }
}

export function parseLines(text) {
  return text
    .split("\n")
    .filter((line) => line !== "")
    .map((line) => JSON.parse(line));
}
