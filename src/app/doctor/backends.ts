// The checks that start a sandbox, or look for what could start one.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { explain } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { ON_MACOS } from "../../base/platform.ts";
import type { Backend } from "../../sandbox/backend.ts";
import { type Mount, readOnly } from "../../sandbox/backend.ts";
import { findBubblewrap } from "../../sandbox/bubblewrap/bubblewrap.ts";
import { type EngineStrength, findEngine } from "../../sandbox/container/engine.ts";
import type { Resource } from "../../sandbox/resources/mechanism.ts";
import { tryLimit } from "../../sandbox/resources/trial.ts";
import { bareSpec, runOnce } from "../../sandbox/run-once.ts";
import { Sandbox } from "../../sandbox/sandbox.ts";
import { trialView } from "../scratch.ts";
import type { Finding } from "./doctor.ts";

export const SEATBELT_FINDING: Finding = {
  status: "warning",
  detail:
    "Unverified: Paddock has never been tested on macOS. It has no limits, templates or ports there, and a process that detaches may outlive its sandbox.",
  remedy: "For a tested sandbox, run Paddock in a Linux virtual machine.",
};

const GET_A_CGROUP =
  "Run Paddock in a systemd login session, or where it may make cgroups; or limit the container that it runs in.";

export async function trySandbox(
  host: Host,
  backend: Backend,
  projectRoot: string | undefined,
  scratch: string,
): Promise<Finding> {
  const sandbox = await Sandbox.start(backend, { ...trialView(host, scratch), cwd: "/" });
  const request = { argv: [sandbox.ripgrep, "--version"], timeoutMs: 10_000, outputBytesMax: 1000 };
  const run = await sandbox.request("run", request).finally(() => sandbox.close());
  if (run.exitCode !== 0) {
    const detail = `ripgrep fails in the sandbox: ${run.head}`;
    return { status: "failed", detail, remedy: "Install Paddock again." };
  }
  if (backend.strength !== "os") return { status: "ok", detail: `${backend.name}, as the policy requires` };
  if (ON_MACOS) return { status: "ok", detail: "seatbelt, which passed its trial" };
  const program = findBubblewrap(host, projectRoot);
  return { status: "ok", detail: `bubblewrap at ${program}`, program };
}

export async function tryOverlay(backend: Backend, scratch: string): Promise<Finding> {
  const onCopy = "so each run copies the project, which is slower in a large one";
  if (!(await backend.supportsOverlay())) {
    const remedy = "Run `paddock doctor --fix` to install bubblewrap 0.11 or later.";
    return { status: "warning", detail: `This bubblewrap has no overlays, ${onCopy}.`, remedy };
  }
  const [lower, folder, work] = [join(scratch, "lower"), join(scratch, "upper"), join(scratch, "work")];
  for (const path of [lower, folder, work]) mkdirSync(path);
  try {
    const overlay: Mount = { kind: "overlay", target: "/view", layers: [lower], upper: { folder, work } };
    await runOnce(backend, bareSpec(overlay), ["true"]);
    return { status: "ok", detail: "on an overlay" };
  } catch (error) {
    const remedy = "Put PADDOCK_HOME on a local file system such as ext4, xfs or btrfs.";
    return { status: "warning", detail: `${explain(error).message.replace(/\.$/, "")}, ${onCopy}.`, remedy };
  }
}

export async function trySharing(backend: Backend, scratch: string): Promise<Finding> {
  const { wrapper, release } = await backend.share({ mounts: [{ kind: "scratch", target: scratch }] });
  await runOnce(backend, { ...bareSpec(readOnly("/view", scratch)), wrapper }, ["true"]).finally(release);
  return { status: "ok", detail: "hooks, plugins, MCP servers and child agents can see the workspace" };
}

export async function examineLimit(backend: Backend, resource: Resource, host: Host): Promise<Finding> {
  const { mechanism, holds } = await tryLimit(backend, resource, host);
  const { name, weakness } = mechanism;
  const setting = `sandbox.${resource}`;
  if (!holds) {
    const fault = name === "none" ? weakness : `was passed in a trial, though set by ${name}`;
    return { status: "warning", mechanism: "none", detail: `${setting} ${fault}.`, remedy: GET_A_CGROUP };
  }
  if (!weakness) return { status: "ok", mechanism: name, detail: `${setting} is held by ${name}` };
  const remedy = name === "rlimit" ? GET_A_CGROUP : "Start the kernel with swapaccount=1.";
  return { status: "warning", mechanism: name, detail: `By ${name}, ${setting} ${weakness}.`, remedy };
}

/** Starting an engine leaves state of its own, so only the one that the policy picks, `inUse`, is tried. */
export async function examineEngine(
  host: Host,
  strength: EngineStrength,
  projectRoot: string | undefined,
  inUse: Backend | undefined,
): Promise<Finding> {
  let engine: ReturnType<typeof findEngine>;
  try {
    engine = findEngine(host, strength, projectRoot, `\`sandbox.require: ${strength}\` needs it`);
  } catch (error) {
    return { status: "absent", detail: explain(error).message };
  }
  const { name, program } = engine;
  const found = `${name} at ${program}${strength === "gvisor" ? ", with runsc" : ""}`;
  if (name === "docker") {
    const detail = `${found}. Unverified: Paddock has never been run on Docker.`;
    return { status: "warning", detail, remedy: "Install podman, which is then used instead.", program };
  }
  if (inUse?.strength !== strength) {
    return { status: "ok", detail: `${found}; not tried, since the policy does not require it`, program };
  }
  if (strength === "gvisor" && !(await canList(inUse))) {
    const detail =
      "This runsc is too old for the system's `ls` and `stat`, which fail on any path that they are given.";
    return { status: "warning", detail, remedy: "Install a newer runsc.", program };
  }
  return { status: "ok", detail: found, program };
}

function canList(backend: Backend): Promise<boolean> {
  return runOnce(backend, bareSpec(), ["ls", "/usr"]).then(
    () => true,
    () => false,
  );
}
