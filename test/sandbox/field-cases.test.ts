import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { explainFailure } from "../../src/sandbox/bubblewrap/refusals.ts";
import { installCopy } from "../support/hosts.ts";
import { markedSleep } from "../support/processes.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { World, writeFiles } from "../support/world.ts";

function onPath(world, ...folders) {
  return {
    env: { PATH: [...folders.map((folder) => join(world.userHome, folder)), world.env.PATH].join(":") },
  };
}

describe("git inside", () => {
  test.each(["overlay", "copy"])(
    "on %s staging sees no trace of the masks, and commits under the user's name",
    async (staging) => {
      const world = new World(
        { ".env": "tracked", "secrets/a": "tracked", "a.txt": "a" },
        { git: true, staging, policy: { files: { deny: ["secrets"] } } },
      );
      world.write({ ".env.local": "untracked" });
      const { stdout } = await world.stage(
        "git status --short; echo b > a.txt; git add .; git commit -qm Edit; git show --format='%an <%ae>' --name-status",
      );

      expect(stdout).toBe("Test <test@example.com>\n\nM\ta.txt\n");
      expect(await world.staged()).toEqual(["modified a.txt"]);
      expect(world.git("status", "--short")).toBe("?? .env.local\n");
    },
  );

  test("in place adds no placeholder and commits no masked file", async () => {
    const world = new World({ "a.txt": "a" }, { git: true });
    world.write({ ".env": "untracked", "k/id_rsa": "untracked" });
    const run = await world.sh("git status --short; echo b > a.txt; git add . && git commit -qm Edit");

    expect(run).toMatchObject({ code: 0, stdout: "", stderr: "" });
    expect(world.git("show", "--format=%an", "--name-status")).toBe("Test\n\nM\ta.txt\n");
    expect(world.git("status", "--short", "--ignored")).toBe("?? .env\n?? k/\n");
  });

  test("in place passes over tracked files that are masked, and leaves the index as it was, after a kill too", async () => {
    const files = { ".npmrc": "tracked", "secrets/a": "tracked", "mine.txt": "", "a.txt": "a" };
    const world = new World(files, { git: true, policy: { files: { deny: ["secrets"] } } });
    world.git("update-index", "--skip-worktree", "mine.txt");
    const index = world.git("ls-files", "-t");
    const run = await world.sh(
      "git status --short; git diff; echo b > a.txt; git add . && git commit -qam Edit",
    );

    expect(run).toMatchObject({ code: 0, stdout: "", stderr: "" });
    expect(world.git("show", "--format=", "--name-status")).toBe("M\ta.txt\n");
    expect(world.git("ls-files", "-t")).toBe(index);

    const sleeper = markedSleep();
    const killed = world.start(["exec", "--", "sleep", sleeper.seconds]);
    await sleeper.started();
    killed.child.kill("SIGKILL");
    await sleeper.ended();
    expect(world.git("status", "--short")).toBe("");
    await world.paddock(["diff"]);
    expect(world.git("ls-files", "-t")).toBe(index);
  });

  test("works in a linked worktree, and cannot change the main repository", async () => {
    const world = new World({ "a.txt": "a" }, { git: true });
    world.git("worktree", "add", "-q", "../linked");
    const run = await world.sh("echo b > a.txt; git commit -qam Edit; git log --format=%s", ["--staged"], {
      cwd: join(world.base, "linked"),
    });
    expect(run.stdout).toBe("Edit\nStart\n");
    expect(world.git("log", "--all", "--format=%s")).toBe("Start\n");
  });

  test("is not shown another repository just because a .git file names it", async () => {
    const world = new World({ "a.txt": "a" }, { git: true });
    writeFiles(world.base, { "other/.git": `gitdir: ${world.path(".git")}\n` });
    expect(
      (await world.sh(`ls ${world.path(".git")} || echo absent`, [], { cwd: join(world.base, "other") }))
        .stdout,
    ).toBe("absent\n");
  });
});

describe("toolchains under the home folder", () => {
  test("Node from nvm runs Paddock and the commands, read-only, with the rest of home hidden", async () => {
    const world = new World();
    const prefix = join(world.userHome, ".nvm/versions/node/v20");
    writeFiles(prefix, {
      "lib/node_modules/tool/cli.js": '#!/usr/bin/env node\nconsole.log(require("./data.json"))',
      "lib/node_modules/tool/data.json": "42",
      "etc/npmrc": "token",
    });
    world.command[0] = installCopy(process.execPath, prefix);
    symlinkSync("../lib/node_modules/tool/cli.js", join(prefix, "bin/tool"));

    const script = `node -p process.execPath; tool; cat ${prefix}/etc/npmrc 2>/dev/null; touch ${prefix}/bin/x 2>/dev/null || echo read-only`;
    const { outputs } = await world.turn(
      [runs(script), DONE],
      [],
      onPath(world, ".nvm/versions/node/v20/bin"),
    );
    expect(outputs[0]).toBe(`${prefix}/bin/node\n42\nread-only\n[exit code 0]`);
  });

  test.each([
    ["pyenv", ".pyenv", "versions/3.12/bin/lang"],
    ["mise", ".local/share/mise", "installs/lang/3.12/bin/lang"],
  ])("a shim from %s reaches its versions", async (_name, manager, program) => {
    const world = new World();
    writeFiles(join(world.userHome, manager), {
      "shims/lang": `#!/bin/sh\nexec "$HOME/${manager}/${program}"`,
      [program]: "#!/bin/sh\necho 3.12",
      "cache/token": "private",
    });
    expect((await world.sh("lang; grep -rhs private ~", [], onPath(world, `${manager}/shims`))).stdout).toBe(
      "3.12\n",
    );
  });

  test("programs in ~/bin, ~/.local/bin and ~/.cargo/bin work, and the credentials beside them stay hidden", async () => {
    const world = new World();
    writeFiles(world.userHome, {
      "bin/one": "#!/bin/sh\necho one",
      ".local/share/pipx/venvs/two/bin/two": '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/../lib/two"',
      ".local/share/pipx/venvs/two/lib/two": "two\n",
      ".local/bin/.keep": "",
      ".cargo/bin/three": "#!/bin/sh\necho three",
      ...Object.fromEntries(
        [
          "bin/.env",
          "lib/notes",
          ".local/share/keyrings/login.keyring",
          ".cargo/credentials.toml",
          ".cargo/config.toml",
          ".ssh/id_rsa",
        ].map((path) => [path, "private\n"]),
      ),
    });
    symlinkSync("../share/pipx/venvs/two/bin/two", join(world.userHome, ".local/bin/two"));
    symlinkSync("../.ssh/id_rsa", join(world.userHome, "bin/key"));
    const run = await world.sh(
      "one; two; three; grep -Rhs private ~",
      [],
      onPath(world, "bin", ".local/bin", ".cargo/bin", "."),
    );
    expect(run.stdout).toBe("one\ntwo\nthree\n");
  });

  test("a virtual environment reaches its base Python, which is not on the PATH", async () => {
    const world = new World();
    const base = join(world.userHome, ".local/share/uv/python/3.12");
    writeFiles(base, { "bin/python3": `#!/bin/sh\ncat ${base}/lib/os.py`, "lib/os.py": "stdlib\n" });
    world.write({ ".venv/pyvenv.cfg": `home = ${base}/bin\n`, ".venv/bin/activate": "" });
    symlinkSync(join(base, "bin/python3"), world.path(".venv/bin/python"));
    expect((await world.sh(".venv/bin/python")).stdout).toBe("stdlib\n");
  });

  test("downloaded packages can be read and not changed, without the settings beside them", async () => {
    const world = new World();
    const packages = ["go/pkg/mod/m/a.go", ".cargo/registry/src/c/lib.rs", ".m2/repository/g/a.pom"];
    writeFiles(world.userHome, {
      ...Object.fromEntries(packages.map((path) => [path, "package\n"])),
      ".m2/settings.xml": "private",
      "go/src/mine": "private",
    });
    const run = await world.sh(
      `cd; grep -rhs . .; for f in ${packages.join(" ")}; do rm -f $f 2>/dev/null || echo kept; done`,
    );
    expect(run.stdout).toBe(`${"package\n".repeat(3)}${"kept\n".repeat(3)}`);
  });
});

test("TLS works inside with the host's company CA", async () => {
  const world = new World({
    "tls.js": `
      const fs = require("fs");
      const identity = { key: fs.readFileSync("k.txt"), cert: fs.readFileSync("c.txt") };
      const server = require("https").createServer(identity, (_, response) => response.end("trusted")).listen(0, async () => {
        console.log(await fetch("https://localhost:" + server.address().port).then((r) => r.text(), () => "untrusted"));
        process.exit();
      });`,
  });
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
  const request = [
    "req",
    "-x509",
    "-newkey",
    "ec",
    "-pkeyopt",
    "ec_paramgen_curve:P-256",
    "-nodes",
    ...subject,
  ];
  execFileSync("openssl", [...request, "-keyout", "k.txt", "-out", "c.txt"], {
    cwd: world.project,
    stdio: "ignore",
  });
  writeFiles(world.userHome, { "company/root.pem": world.read("c.txt") });

  expect((await world.sh("node tls.js")).stdout).toBe("untrusted\n");
  const env = { NODE_EXTRA_CA_CERTS: join(world.userHome, "company/root.pem") };
  expect((await world.sh("node tls.js", [], { env })).stdout).toBe("trusted\n");
});

test("~/.cache is writable, private, and kept for the project alone", async () => {
  const world = new World();
  writeFiles(world.base, { "user/.cache/host": "", "other/a": "" });
  await world.sh("echo cached > ~/.cache/tool");
  expect((await world.sh("ls ~/.cache")).stdout).toBe("tool\n");
  expect((await world.sh("ls ~/.cache", [], { cwd: join(world.base, "other") })).stdout).toBe("");
  expect(existsSync(join(world.userHome, ".cache/tool"))).toBe(false);
});

test("Ubuntu's AppArmor restriction is named, with its remedy", () => {
  const setting = (name) => (name === "kernel.apparmor_restrict_unprivileged_userns" ? "1" : undefined);
  for (const stderr of [
    "bwrap: setting up uid map: Permission denied",
    "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted",
  ]) {
    expect(explainFailure(stderr, setting)).toMatchObject({
      kind: "refused",
      message: expect.stringContaining("AppArmor"),
      remedy: expect.stringContaining("paddock doctor --fix"),
    });
  }
});

test("exec passes on the streams and the exit code", async () => {
  const world = new World();
  expect(await world.sh("cat; echo err >&2; exit 7", [], { stdin: "in\n" })).toMatchObject({
    code: 7,
    stdout: "in\n",
    stderr: "err\n",
  });
  expect((await world.sh("kill -9 $$")).code).toBe(137);
});

test("secrets around a hand-made bin folder, and keyrings behind a linked ~/.local, stay hidden", async () => {
  const world = new World();
  const secrets = [
    "dotfiles/ssl/notes",
    "dotfiles/lib/credentials.json",
    "dotfiles/bin/deploy/.env",
    "disk/share/keyrings/login.keyring",
  ];
  writeFiles(world.userHome, {
    ...Object.fromEntries(secrets.map((path) => [path, "private\n"])),
    "dotfiles/bin/one": '#!/bin/sh\ncat "$(dirname "$0")/../lib/one"',
    "dotfiles/lib/one": "one\n",
    "dotfiles/include/one.h": "",
    "disk/bin/two-1": "#!/bin/sh\necho two",
    "disk/share/three/bin/three": "#!/bin/sh\necho three",
  });
  for (const [target, link] of [
    ["disk", ".local"],
    ["two-1", "disk/bin/two"],
    ["../share/three/bin/three", "disk/bin/three"],
  ]) {
    symlinkSync(target, join(world.userHome, link));
  }
  const run = await world.sh(
    "one; two; three; grep -Rhs private ~",
    [],
    onPath(world, "dotfiles/bin", ".local/bin"),
  );
  expect(run.stdout).toBe("one\ntwo\nthree\n");
});
