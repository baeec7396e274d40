import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { builtFile } from "../../base/installation.ts";
import { privateFolder } from "../../base/state-files.ts";
import {
  GUEST_FOLDER,
  readOnly,
  type SandboxProcess,
  type SandboxSpec,
  START_TIMEOUT_MS,
} from "../backend.ts";
import { coveringStrays } from "../bubblewrap/strays.ts";
import { exitCodeOf } from "../exit-code.ts";
import { JOB_VARIABLE } from "../process-tree.ts";
import type { Amounts } from "../resources/mechanism.ts";
import { type ContainerPlan, runArguments } from "./arguments.ts";
import type { Engine } from "./engine.ts";
import { mountsOnImage, NODE_IN_IMAGE } from "./image.ts";
import { layOut } from "./layout.ts";
import { Link } from "./link.ts";
import { LINK_FOLDER, STREAM_SOCKETS } from "./orders.ts";
import { seccompProfile } from "./seccomp.ts";
import { withSubmounts } from "./submounts.ts";
import { startUndertaker } from "./undertaker.ts";

export interface Site {
  engine: Engine;
  /** Each container has a folder of its own in this one. */
  folder: string;
  amounts: Amounts;
}

/** Docker cannot start from a folder, so it starts from this. */
export const EMPTY_IMAGE = "localhost/paddock-empty";

const PORTER = `${GUEST_FOLDER}/porter.cjs`;
/** The shell stays as process 1, to reap orphans. The job keeps the porter from being taken for one of them. */
const INIT = ["/bin/sh", "-c", `${JOB_VARIABLE}=porter "$@"; exit $?`, "sh"];

export async function launch(
  site: Site,
  spec: SandboxSpec,
  argv: readonly string[],
  stdio: "pipe" | "inherit",
): Promise<SandboxProcess> {
  const { engine } = site;
  const name = `paddock-${newId()}`;
  const folder = join(site.folder, name);
  const remove = await startUndertaker(engine, name, folder);
  let link: Link | undefined;
  let child: ChildProcess;
  try {
    link = new Link(join(privateFolder(folder), "link"));
    const args = runArguments(engine, plan(site, spec, name, link));
    child = spawn(engine.program, args, {
      cwd: folder,
      env: engine.env,
      detached: true,
      stdio: coveringStrays([stdio, stdio, "pipe"]),
    });
    await once(child, "spawn");
  } catch (error) {
    link?.close();
    await remove();
    throw error;
  }
  const running = oversee(child, link, remove);
  const streams = spec.attached && Promise.all(STREAM_SOCKETS.map((stream) => link.accept(stream)));
  const inside = argv.map((word) => (word === process.execPath ? nodeOf(spec) : word));
  await begin(site, running, link, spec, inside);
  if (stdio === "inherit") child.stderr?.pipe(process.stderr, { end: false });
  return { ...running, attached: await streams, isOnImage: spec.image !== undefined };
}

function nodeOf({ image }: SandboxSpec): string {
  return image === undefined ? process.execPath : NODE_IN_IMAGE;
}

function plan(
  { engine, amounts, ...site }: Site,
  spec: SandboxSpec,
  name: string,
  link: Link,
): ContainerPlan {
  const folder = join(site.folder, name);
  const { image } = spec;
  const mounts = [
    ...(image === undefined
      ? [readOnly(process.execPath), ...spec.mounts]
      : mountsOnImage(spec.mounts, folder)),
    readOnly(PORTER, builtFile("porter.cjs")),
    readOnly(LINK_FOLDER, link.folder),
  ];
  const rootFolder = image === undefined && engine.name === "podman" ? join(folder, "root") : undefined;
  if (rootFolder) mkdirSync(rootFolder);
  const seccompFile = join(folder, "seccomp.json");
  writeFileSync(seccompFile, seccompProfile(engine.strength));
  return {
    name,
    root: rootFolder ? { folder: rootFolder } : { image: image ?? EMPTY_IMAGE },
    volumes: withSubmounts(layOut(mounts, folder, rootFolder)),
    seccompFile,
    amounts,
    argv: [...INIT, nodeOf(spec), PORTER],
  };
}

function oversee(child: ChildProcess, link: Link, remove: () => Promise<void>): SandboxProcess {
  return {
    child,
    doorway: link.doorway,
    exited: once(child, "exit").then(async ([code, signal]) => {
      link.close();
      await remove();
      return exitCodeOf(code, signal);
    }),
    signal: (signal) => link.tell({ kind: "signal", signal }),
    kill() {
      link.cut();
      // The client would wait for ever to write output that nobody reads.
      remove().then(() => child.kill("SIGKILL"));
    },
  };
}

/** Has the porter start the command, or ends the container and says why not. */
async function begin(site: Site, running: SandboxProcess, link: Link, spec: SandboxSpec, argv: string[]) {
  const { child, exited } = running;
  const { cwd, env, channel = false } = spec;
  const timer = setTimeout(running.kill, START_TIMEOUT_MS);
  // What the engine says stays unread until it has failed, since the command's own stderr follows on it.
  child.stderr?.on("readable", holdBack);
  const asked = link.connected().then(() => {
    // The engine's warnings are no part of the command's output.
    child.stderr?.read();
    return link.ask({ kind: "start", argv, cwd, env, channel, attached: spec.attached !== undefined });
  });
  const hasBegun = await Promise.race([asked, exited.then(() => undefined)]);
  clearTimeout(timer);
  child.stderr?.off("readable", holdBack);
  if (hasBegun) return;
  const said = child.stderr?.toArray().catch(() => []);
  running.kill();
  await exited;
  if (hasBegun === false) {
    throw new PaddockError(
      "refused",
      `The working folder, ${cwd}, cannot be entered in the container.`,
      "It may be denied, deleted by a staged change, or another user's. Run from the project's root, as its owner.",
    );
  }
  throw explainFailure(site, spec, (await said)?.join("") ?? "");
}

/** While a stream has such a listener, Node does not drop its data as the process exits. */
function holdBack(): void {}

function explainFailure({ engine, amounts }: Site, { image }: SandboxSpec, stderr: string): PaddockError {
  const { name, strength } = engine;
  if (image !== undefined && /image not known|no such image/i.test(stderr)) {
    const remedy = `Get it with \`${name} pull ${image}\`. Starting a sandbox never pulls one.`;
    return new PaddockError("refused", `${name} does not have the image ${image}.`, remedy);
  }
  const detail = stderr.trim().split("\n").slice(-3).join(" ").slice(-1000) || "it gave no reason";
  const remedies = [`Check that \`${name} run\` works for this user.`];
  if (/subuid|newuidmap/.test(stderr)) {
    remedies.push("It needs the uidmap package, and a range for this user in /etc/subuid and /etc/subgid.");
  }
  if (image !== undefined) remedies.push("An image must have /bin/sh.");
  if (Object.keys(amounts).length > 0) {
    remedies.push("sandbox.memory_mb and sandbox.processes must leave room for the container's runtime.");
  }
  return new PaddockError(
    "refused",
    `There is no sandbox: ${name} could not start a container${strength === "gvisor" ? " on gVisor" : ""} (${detail}).`,
    remedies.join(" "),
  );
}
