import { spawnSync } from "node:child_process";
import { join } from "node:path";
import type { Host } from "../../base/host.ts";
import { resolveLinks } from "../../base/paths.ts";
import { findProgram, pathFolders, runProgram } from "../../base/programs.ts";
import { privateFolder, writeStateFile } from "../../base/state-files.ts";
import { shellWord } from "../../base/wording.ts";
import { bareSpec, runOnce } from "../run-once.ts";
import { bubblewrap, findBubblewrap, toolsPrefix } from "./bubblewrap.ts";
import { APPARMOR_SETTING, kernelSetting } from "./refusals.ts";

export interface Dialogue {
  say(message: string): void;
  /** Asked before anything runs through sudo. */
  confirm(question: string): Promise<boolean>;
}

/** Each package manager's commands that install bubblewrap. */
const SYSTEM_INSTALLERS: Record<string, string[][]> = {
  "apt-get": [
    ["update", "-qq"],
    ["install", "-y", "-qq", "--no-install-recommends", "bubblewrap"],
  ],
  dnf: [["install", "-y", "bubblewrap"]],
  pacman: [["-S", "--noconfirm", "--needed", "bubblewrap"]],
  zypper: [["--non-interactive", "install", "bubblewrap"]],
  apk: [["add", "bubblewrap"]],
};
const CONDA_CLIENTS = ["micromamba", "mamba", "conda"];
/** What an installer needs to reach its packages, and no key. */
const INSTALLER_VARIABLES =
  /^(PATH|HOME|TERM|LANG|(https?|no)_proxy|SSL_CERT_\w+|\w+_CA_BUNDLE|CONDA\w*|MAMBA_\w+)$/i;

/** Gets a working bubblewrap with overlays: the system's package, or else conda-forge's. */
export class Installer {
  constructor(
    private readonly host: Host,
    private readonly projectRoot: string | undefined,
    private readonly dialogue: Dialogue,
  ) {}

  async fix(): Promise<void> {
    if (!(await this.#hasOverlays())) await this.#fromSystem();
    if (!(await this.#hasOverlays())) this.#fromCondaForge();
    const program = findBubblewrap(this.host, this.projectRoot);
    if (!program || kernelSetting(APPARMOR_SETTING) !== "1") return;
    await runOnce(bubblewrap(this.host, this.projectRoot), bareSpec(), ["true"]).catch(() =>
      this.#allowInAppArmor(program),
    );
  }

  async #hasOverlays(): Promise<boolean> {
    if (!findBubblewrap(this.host, this.projectRoot)) return false;
    return bubblewrap(this.host, this.projectRoot).supportsOverlay();
  }

  async #fromSystem(): Promise<void> {
    for (const [name, commands] of Object.entries(SYSTEM_INSTALLERS)) {
      const program = this.#find(name);
      if (!program) continue;
      if (findBubblewrap(this.host, this.projectRoot) && !(await this.#systemHasNewer())) return;
      await this.#asRoot(
        "Installing bubblewrap from the system's packages",
        commands.map((args) => [program, ...args]),
      );
      return;
    }
  }

  async #systemHasNewer(): Promise<boolean> {
    const aptCache = this.#find("apt-cache");
    const listing = aptCache ? await runProgram(aptCache, ["policy", "bubblewrap"]).catch(() => "") : "";
    const [, major, minor] = /Candidate: (\d+)\.(\d+)/.exec(String(listing)) ?? [];
    return Number(major) > 0 || Number(minor) >= 11;
  }

  #fromCondaForge(): void {
    const client = CONDA_CLIENTS.map((name) => this.#find(name)).find((path) => path !== undefined);
    if (!client) {
      this.dialogue.say(
        "conda-forge has a bubblewrap with overlays. To get it, install micromamba and run this again.",
      );
      return;
    }
    privateFolder(this.host.home);
    const prefix = toolsPrefix(this.host);
    this.dialogue.say(`Installing bubblewrap from conda-forge into ${prefix}.`);
    this.#run([
      client,
      "create",
      "-y",
      "-q",
      "-p",
      prefix,
      "--override-channels",
      "-c",
      "conda-forge",
      "bubblewrap>=0.11",
    ]);
  }

  async #allowInAppArmor(program: string): Promise<void> {
    const draft = join(privateFolder(this.host.home), "apparmor-profile");
    const profile = "/etc/apparmor.d/paddock-bwrap";
    const attachment = JSON.stringify(resolveLinks(program));
    writeStateFile(
      draft,
      `abi <abi/4.0>,\nprofile paddock-bwrap ${attachment} flags=(unconfined) {\n  userns,\n}\n`,
    );
    await this.#asRoot(`Allowing ${program} to make user namespaces`, [
      ["install", "-m", "644", draft, profile],
      ["apparmor_parser", "-r", profile],
    ]);
  }

  async #asRoot(purpose: string, commands: string[][]): Promise<void> {
    const shown = commands.map((argv) => argv.map(shellWord).join(" ")).join("; ");
    if (process.getuid?.() === 0) {
      this.dialogue.say(`${purpose}: ${shown}`);
      for (const argv of commands) this.#run(argv);
      return;
    }
    const sudo = this.#find("sudo");
    if (sudo && (await this.dialogue.confirm(`${purpose} takes sudo: ${shown}\nGo ahead?`))) {
      for (const argv of commands) this.#run([sudo, "--", ...argv]);
    } else {
      this.dialogue.say(`${purpose} was skipped, as it takes root: ${shown}`);
    }
  }

  /** Whether it worked is left to the checks that follow. */
  #run([program = "", ...args]: string[]): void {
    const kept = Object.entries(this.host.env).filter(([name]) => INSTALLER_VARIABLES.test(name));
    const env = { ...Object.fromEntries(kept), DEBIAN_FRONTEND: "noninteractive" };
    // Its output goes to stderr, which keeps --json clean.
    spawnSync(program, args, { env, stdio: ["inherit", 2, 2] });
  }

  #find(name: string): string | undefined {
    return findProgram(name, pathFolders(this.host.env), this.projectRoot);
  }
}
