import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifReachable, PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { LIMITS } from "../../base/limits.ts";
import { signalProcess } from "../../base/processes.ts";
import { findProgram } from "../../base/programs.ts";
import { PROVIDER_VARIABLES } from "../../models/presets.ts";
import { trustedFolders } from "./launchers.ts";

/** These outrank the user's settings, each of which could leave the install unsafe, elsewhere or incomplete. */
const FLAGS = [
  ...["--ignore-scripts", "--global=false", "--location=project", "--workspaces=false", "--dry-run=false"],
  ...["--include=optional", "--bin-links", "--package-lock-only=false", "--engine-strict=false"],
  ...["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error", "--no-color"],
];
const STDERR_KEPT = { characters: 8000, lines: 6 };

const REMEDIES: Array<[RegExp, string]> = [
  [/ENOSPC|EDQUOT/, "Free some space where PADDOCK_HOME and npm's cache are."],
  [
    /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/,
    "Name your certificate authority in NODE_EXTRA_CA_CERTS, or as npm's cafile.",
  ],
  [/E40[13]|ENEEDAUTH/, "Log in to your registry, or ask its keeper to allow the package."],
  [/E404|ETARGET/, "Your registry does not have that version. `npm config get registry` says which it is."],
];

export interface NpmJob {
  /** `PACKAGE@VERSION`. */
  spec: string;
  /** An empty one. */
  folder: string;
  projectRoot: string | undefined;
  signal: AbortSignal;
}

/** Installs a package with the user's own npm and settings. Nothing of the package runs. */
export async function npmInstall(host: Host, { spec, folder, projectRoot, signal }: NpmJob): Promise<void> {
  const folders = [...trustedFolders(host, projectRoot), dirname(process.execPath)];
  const npm = findProgram("npm", folders, projectRoot);
  if (!npm)
    throw new PaddockError("failed", `There is no npm on the PATH to install ${spec} with.`, "Install npm.");
  // With this, npm looks no higher for a project. --prefix would also hide the user's global settings.
  writeFileSync(join(folder, "package.json"), '{ "private": true }\n');
  const child = spawn(npm, ["install", ...FLAGS, spec], {
    cwd: folder,
    env: { ...usersVariables(host), PATH: folders.join(":") },
    stdio: ["ignore", "ignore", "pipe"],
    detached: true,
  });
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    stderr = (stderr + text).slice(0, STDERR_KEPT.characters);
  });
  const stop = () => child.pid && signalProcess(-child.pid, "SIGKILL");
  const timer = setTimeout(stop, LIMITS.agentInstallSeconds * 1000);
  signal.addEventListener("abort", stop);
  const [exitCode] = await once(child, "close").finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
  });
  if (signal.aborted) throw new PaddockError("cancelled", "Cancelled.", "Nothing was installed.");
  if (exitCode !== 0) throw failure(spec, stderr || "It was killed, or took too long.");
}

function failure(spec: string, stderr: string): PaddockError {
  const lines = stderr.split("\n").filter((line) => !/^(npm (error|ERR!))?\s*$/.test(line));
  const quoted = lines.slice(0, STDERR_KEPT.lines).map((line) => `\n  ${line}`);
  const [, remedy] = REMEDIES.find(([pattern]) => pattern.test(stderr)) ?? [];
  return new PaddockError(
    "failed",
    `npm could not install ${spec}:${quoted.join("")}`,
    remedy ?? "Check your connection, and npm's registry and proxy settings. Then run this again.",
  );
}

/** An .npmrc may name any variable, so only Paddock's own keys are kept back. */
function usersVariables({ env }: Host) {
  const barred = [...PROVIDER_VARIABLES, ...exportedByProject(env.npm_config_local_prefix)];
  const kept = Object.entries(env).filter(([name]) => !barred.includes(name) && !name.startsWith("PADDOCK_"));
  return Object.fromEntries(kept);
}

/** Under `npx` or `npm run`, a project's .npmrc has become variables. */
function exportedByProject(project: string | undefined): string[] {
  const settings = project && ifReachable(() => readFileSync(join(project, ".npmrc"), "utf8"));
  const keys = [...(settings || "").matchAll(/^[\s"']*([\w-]+)/gm)].map(([, key = ""]) => key);
  return keys.map((key) => `npm_config_${key.replaceAll("-", "_").toLowerCase()}`);
}
