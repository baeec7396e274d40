import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { release } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { chooseBackend } from "../../src/app/turn/choose-backend.ts";
import { describeHost } from "../../src/base/host.ts";
import { Sandbox } from "../../src/sandbox/sandbox.ts";
import { hostView } from "../../src/sandbox/view/view.ts";
import { delegates, setAgents, TOP, useScripts } from "../support/children.ts";
import { expectProblem } from "../support/expectations.ts";
import { pathWith } from "../support/hosts.ts";
import { eventually, pidsWhere } from "../support/processes.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { requireProgram, World, writeFiles } from "../support/world.ts";

const worldOn = (require, files = {}, policy = {}) =>
  new World(files, { policy: { ...policy, sandbox: { require } } });

/** An image of a few of this machine's programs, with no Node. */
function importImage(world) {
  const root = join(world.base, "image");
  writeFiles(root, { "etc/os-release": "the-image\n" });
  for (const program of ["sh", "cat", "mkfifo"].map(requireProgram)) {
    const libraries = execFileSync("ldd", [program], { encoding: "utf8" }).match(/\/\S+/g);
    for (const file of libraries) cpSync(file, join(root, file), { dereference: true });
    cpSync(program, join(root, "bin", program.split("/").at(-1)), { dereference: true });
  }
  const image = `localhost/paddock-test-${process.pid}`;
  const podman = (args, input) => execFileSync("podman", args, { env: world.env, input, stdio: "pipe" });
  podman(["import", "-", image], execFileSync("tar", ["-C", root, "-c", "."], { maxBuffer: 2 ** 28 }));
  onTestFinished(() => void podman(["rmi", "--force", image]));
  return image;
}

async function startOn(world, value, image) {
  const host = describeHost(world.env, world.project);
  const backend = await chooseBackend(host, { sandbox: { value, source: "policy.yaml:1" } }, { image });
  const view = hostView(host, { projectRoot: world.project, cacheFolder: world.project, granted: [] });
  return Sandbox.start(backend, { ...view, cwd: "/" });
}

describe("an image", () => {
  test.each(["os", "gvisor"])("stands in for the host's system, and needs no Node (%s)", async (strength) => {
    const world = new World();
    const sandbox = await startOn(world, strength, importImage(world));
    const argv = ["sh", "-c", "cat /etc/os-release /etc/passwd; command -v node git; echo $?"];
    const run = await sandbox.request("run", { argv, timeoutMs: 30_000, outputBytesMax: 1000 });
    await sandbox.close();
    expect(run.head + run.tail).toMatch(/^the-image\n.*:\/bin\/sh\nnobody.*\n127\n$/);
  });

  test("that is absent, or is no name, is refused and leaves nothing", async () => {
    const world = new World();
    await expect(startOn(world, "os", "localhost/absent")).rejects.toThrow("does not have the image");
    for (const image of ["--privileged", "oci-archive:/a.tar", ""]) {
      await expect(startOn(world, "os", image)).rejects.toThrow("not the name of an image");
    }
    expect(readdirSync(join(world.home, "containers"))).toEqual([]);
  });
});

test("no weaker back end stands in for one that is missing", async () => {
  const world = worldOn("gvisor");
  const env = { PATH: pathWith(world, "bwrap", "podman", "runc") };
  expectProblem(await world.sh("touch ran", [], { env }), 125, '"gvisor"', "runsc is not on the PATH");
  expect(world.has("ran")).toBe(false);

  world.setPolicy({ sandbox: { require: "container" } });
  expect((await world.sh("touch ran", [], { env })).code).toBe(0);
  expect(world.has("ran")).toBe(true);
});

test("gvisor runs commands on a kernel of its own, and doctor tries it", async () => {
  const world = worldOn("gvisor");
  expect((await world.sh("uname -r")).stdout.trim()).not.toBe(release());
  expect((await worldOn("container").sh("uname -r")).stdout.trim()).toBe(release());
  expect((await world.paddock(["doctor"])).stdout).toMatch(/✓ sandbox +gvisor.*\n✓ container .*not tried/);
});

test.each(["container", "gvisor"])(
  "kill -9 just as a container starts leaves none (%s)",
  async (strength) => {
    const world = worldOn(strength);
    const folder = join(world.home, "containers");
    mkdirSync(folder);
    for (const delayMs of [0, 60, 150, 400]) {
      const { child, finished } = world.start(["exec", "--", "sleep", "100"]);
      const [name] = await eventually(() => {
        const names = readdirSync(folder);
        expect(names).toHaveLength(1);
        return names;
      });
      await sleep(delayMs);
      child.kill("SIGKILL");
      await finished;
      await eventually(() => {
        expect(pidsWhere((argv) => argv.includes(name))).toEqual([]);
        expect(readdirSync(folder)).toEqual([]);
      });
      expect(execFileSync("podman", ["ps", "--all"], { env: world.env, encoding: "utf8" })).not.toContain(
        name,
      );
    }
  },
);

test.each(["container", "gvisor"])(
  "a parent cannot move aside what its child's container will mount (%s)",
  async (strength) => {
    const files = { "docs/spec.md": "spec\n", "infra/live/plan": "plan\n" };
    const world = worldOn(strength, files, { files: { read_only: ["infra/live/plan"] } });
    const policy = { files: { read_only: ["docs/spec.md"] } };
    setAgents(world, { default: { agents: ["coder"] }, coder: { policy } });
    const swap = `for p in docs/spec.md docs infra/live infra; do mv -T $p moved 2> /dev/null && echo moved $p; done`;
    const model = await useScripts(world, {
      [TOP]: [runs(`${swap}; echo more >> docs/spec.md`), delegates("coder", "Read."), DONE],
      "Read.": [runs("cat docs/spec.md infra/live/plan")],
    });
    await world.run();
    expect(model.outputsOf(TOP)[0]).not.toContain("moved");
    expect(model.outputsOf("Read.")).toEqual(["spec\nmore\nplan\n[exit code 0]"]);
  },
);

test("in place, no container joins once the host has replaced what they mount", async () => {
  const world = worldOn("container", { ".env": "denied-words" });
  setAgents(world, { default: { agents: ["coder"] }, coder: {} });
  const remove = () => {
    rmSync(world.path(".env"));
    return delegates("coder", "Second.");
  };
  const model = await useScripts(world, { [TOP]: [delegates("coder", "First."), remove, DONE] });
  await world.run(["--in-place", TOP]);
  expect(model.outputsOf(TOP)).toEqual([
    expect.stringContaining("Done: First."),
    expect.stringContaining("The host replaced or removed .env"),
  ]);
  expect(world.has(".env")).toBe(false);
});

test("an overlay, and a working folder that is denied, are each refused with the remedy", async () => {
  const world = worldOn("container", { "secrets/inner/deep/a": "" }, { files: { deny: ["secrets/**"] } });
  world.git("init", "-q");
  expectProblem(await world.sh("true", [], { cwd: world.path("secrets/inner/deep") }), 125, "project's root");
  world.configure({ staging: "overlay" });
  expectProblem(await world.sh("true", ["--staged"]), 125, "staging: copy");
});
