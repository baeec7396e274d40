import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { errorMessage, PaddockError } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { signalProcess } from "../../base/processes.ts";
import { privateFolder } from "../../base/state-files.ts";
import {
  attachedSlots,
  readOnly,
  type SandboxProcess,
  type SandboxSpec,
  START_TIMEOUT_MS,
} from "../backend.ts";
import { exitCodeOf } from "../exit-code.ts";
import { HANDSHAKE_FD, launcher, launcherSlots } from "../launcher.ts";
import { killTree } from "../process-tree.ts";
import { layOut, USE_LINUX } from "./layout.ts";
import { profileFlags } from "./profile.ts";
import { SANDBOX_VARIABLE, treeOf } from "./remains.ts";
import { startUndertaker } from "./undertaker.ts";
import { carried, locatedVariables } from "./variables.ts";

/** Never looked for on the PATH. */
const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** Each sandbox has a folder of its own in `site`. */
export async function launch(
  site: string,
  spec: SandboxSpec,
  argv: readonly string[],
  stdio: "pipe" | "inherit",
): Promise<SandboxProcess> {
  const id = newId();
  const folder = join(site, id);
  const { grants, made, locate } = layOut([readOnly(process.execPath), ...spec.mounts], folder);
  const variables = (env: SandboxSpec["env"]) => ({
    ...locatedVariables(env, locate),
    [SANDBOX_VARIABLE]: id,
  });
  const { env, script } = carried(variables(spec.env));
  const flags = profileFlags({ grants, socketFolder: folder, ports: spec.hostPorts ?? [] });
  const cwd = locate(spec.cwd);

  const undertaker = await startUndertaker(id, folder);
  let child: ChildProcess;
  try {
    privateFolder(folder);
    for (const { path, content } of made) {
      if (content === undefined) mkdirSync(path);
      else writeFileSync(path, content);
    }
    // On macOS, Node passes on no descriptor but these.
    child = spawn(SANDBOX_EXEC, [...flags, "--", ...launcher(stdio, script), ...argv], {
      cwd,
      env: { ...env, [SANDBOX_VARIABLE]: id },
      detached: true,
      stdio: [...launcherSlots(stdio), "ignore", ...attachedSlots(spec)],
    });
    await once(child, "spawn");
  } catch (error) {
    await undertaker.finish();
    throw notStarted(`${errorMessage(error)}, in ${cwd}`);
  }

  const pid = child.pid as number;
  let hasEnded = false;
  const running: SandboxProcess = {
    child,
    inside: { path: locate, variables },
    exited: once(child, "exit").then(async ([code, signal]) => {
      hasEnded = true;
      await undertaker.finish();
      return exitCodeOf(code, signal);
    }),
    // Its number may be another's by then.
    signal: (signal) => hasEnded || signalProcess(-pid, signal),
    kill: () => hasEnded || killTree(treeOf(id, pid)),
  };
  await letGo(running, undertaker.watch(pid));
  return running;
}

/** Gives the go-ahead once the launcher runs under the profile and the undertaker knows of it, or says why not. */
async function letGo({ child, exited, kill }: SandboxProcess, watched: Promise<void>): Promise<void> {
  const handshake = (child.stdio[HANDSHAKE_FD] as Duplex).on("error", () => {});
  let complaint = "";
  const listen = (chunk: Buffer) => {
    complaint = (complaint + chunk).slice(-1000);
  };
  child.stderr?.on("data", listen);
  const closed = new Promise<false>((resolve) => child.once("close", () => resolve(false)));
  const timer = setTimeout(kill, START_TIMEOUT_MS);
  const stands = await Promise.race([new Promise((resolve) => handshake.once("data", resolve)), closed]);
  clearTimeout(timer);
  if (!stands) {
    const code = await exited;
    throw notStarted(complaint.trim() || `it exited with ${code}`);
  }
  child.stderr?.off("data", listen);
  await watched;
  handshake.end("\n");
}

function notStarted(detail: string): PaddockError {
  return new PaddockError(
    "refused",
    `There is no sandbox: ${SANDBOX_EXEC} could not start one (${detail}).`,
    `It cannot run inside another sandbox, nor with very many file rules. Failing those, ${USE_LINUX}`,
  );
}
