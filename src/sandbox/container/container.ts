import { join } from "node:path";
import { errorMessage, PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { runProgram } from "../../base/programs.ts";
import type { Backend } from "../backend.ts";
import { type Amounts, CONTROLLERS, RESOURCES } from "../resources/mechanism.ts";
import { type Engine, type EngineStrength, findEngine, isRootless } from "./engine.ts";
import { requireImageName } from "./image.ts";
import { EMPTY_IMAGE, launch, type Site } from "./launch.ts";
import { share } from "./share.ts";

export interface ContainerOptions {
  strength: EngineStrength;
  projectRoot?: string;
  image?: string;
  /** Why it is needed, as the start of a sentence. */
  because: string;
}

const EMPTY_TAR = "\0".repeat(1024);
const USE_BUBBLEWRAP = 'set sandbox.require to "os" and use no image, if that is enough for you.';

/** Sandboxes that podman or Docker starts, on the host's kernel or on gVisor's. */
export function container(host: Host, { strength, projectRoot, image, because }: ContainerOptions): Backend {
  const engine = findEngine(host, strength, projectRoot, because);
  return backendAt({ engine, folder: join(host.home, "containers"), amounts: {} }, image);
}

function backendAt(site: Site, usualImage: string | undefined): Backend {
  const { engine } = site;
  return {
    name: engine.strength === "gvisor" ? "gvisor" : engine.name,
    strength: engine.strength,
    supportsOverlay: async () => false,
    share: async ({ mounts }) => share(mounts),
    async limitedTo(amounts) {
      await requireControllers(engine, amounts);
      return backendAt({ ...site, amounts }, usualImage);
    },
    async start(spec, argv, stdio) {
      if (spec.attached === "inherit") {
        throw new PaddockError(
          "refused",
          "A container cannot be given this terminal, which an agent's own interface needs.",
          `Give the agent a prompt with \`paddock run\`; or ${USE_BUBBLEWRAP}`,
        );
      }
      const image = spec.image ?? usualImage;
      if (image !== undefined) requireImageName(image);
      else if (engine.name === "docker") await importEmptyImage(engine);
      return launch(site, { ...spec, image }, argv, stdio);
    },
  };
}

async function call({ name, program, flags, env }: Engine, args: string[], stdin?: string): Promise<string> {
  try {
    return String(await runProgram(program, [...flags, ...args], { cwd: "/", env, stdin }));
  } catch (error) {
    const message = `There is no sandbox: \`${name} ${args[0]}\` failed (${errorMessage(error)}).`;
    throw new PaddockError("refused", message, `Check that \`${name} info\` works for this user.`);
  }
}

async function importEmptyImage(engine: Engine): Promise<void> {
  const known = await call(engine, ["images", "--quiet", EMPTY_IMAGE]);
  if (known.trim() === "") await call(engine, ["import", "-", EMPTY_IMAGE], EMPTY_TAR);
}

/** An engine that cannot hold a limit only warns, and starts the container without it. */
async function requireControllers(engine: Engine, amounts: Amounts): Promise<void> {
  if (engine.strength === "gvisor" && isRootless()) {
    throw new PaddockError(
      "refused",
      "gVisor can hold sandbox.memory_mb and sandbox.processes only for root.",
      'Take the limits out, or set sandbox.require to "container" if that is enough for you.',
    );
  }
  const format =
    engine.name === "podman"
      ? "{{.Host.CgroupControllers}}"
      : "{{if .MemoryLimit}}memory{{end}} {{if .PidsLimit}}pids{{end}}";
  const controllers: string[] = (await call(engine, ["info", "--format", format])).match(/\w+/g) ?? [];
  for (const resource of RESOURCES.filter((name) => name in amounts)) {
    const controller = CONTROLLERS[resource];
    if (controllers.includes(controller)) continue;
    throw new PaddockError(
      "refused",
      `${engine.name} cannot hold sandbox.${resource} here: it has no ${controller} cgroup.`,
      "Use cgroup version 2, with that controller delegated to your user, or take the limit out.",
    );
  }
}
