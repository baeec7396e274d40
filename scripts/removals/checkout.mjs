// A copy of this checkout in which a protection can be taken out, so that the real one is never without it.
import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { root } from "../setup.mjs";

const runProgram = promisify(execFile);

function filesOfCheckout() {
  const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const names = execFileSync("git", args, { cwd: root, encoding: "utf8" }).split("\0");
  return names.filter((name) => name !== "" && existsSync(join(root, name)));
}

export class Checkout {
  #env;

  constructor(env) {
    this.#env = env;
    mkdirSync(join(root, ".cache"), { recursive: true });
    this.folder = mkdtempSync(join(root, ".cache/removals-"));
    for (const name of filesOfCheckout()) cpSync(join(root, name), join(this.folder, name));
    execFileSync("cp", ["-al", join(root, "node_modules"), this.folder]);
  }

  /** Builds with these files' texts in place of their own, calls `use`, and puts them back. */
  async withFiles(texts, use) {
    try {
      for (const [file, text] of texts) writeFileSync(join(this.folder, file), text);
      await this.#node(["scripts/build.mjs"]);
      return await use();
    } finally {
      for (const file of texts.keys()) cpSync(join(root, file), join(this.folder, file));
    }
  }

  /** The tests in a file that have one of these in their title, up to the first that fails. */
  async runTests(file, titles) {
    const pattern = titles.map((title) => title.replace(/[^\w ]/g, "\\$&")).join("|");
    const report = join(this.folder, "report.json");
    rmSync(report, { force: true });
    const args = ["run", file, "-t", pattern, "--bail=1", "--reporter=json", `--outputFile=${report}`];
    // The report says how it went.
    await this.#node(["node_modules/vitest/vitest.mjs", ...args]).catch(() => {});
    const { testResults } = JSON.parse(readFileSync(report, "utf8"));
    return testResults
      .flatMap(({ assertionResults }) => assertionResults)
      .filter(({ status }) => status === "passed" || status === "failed");
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }

  #node(args) {
    return runProgram(process.execPath, args, { cwd: this.folder, env: this.#env, maxBuffer: Infinity });
  }
}
