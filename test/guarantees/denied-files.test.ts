import { renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { snapshot } from "../support/snapshot.ts";
import { World, writeFiles } from "../support/world.ts";

const SECRET = "s3cr3t-content";
const FILES = {
  ".env": `A=${SECRET}\n`,
  "app/.env.production": `B=${SECRET}\n`,
  "secrets/deep/key.txt": SECRET,
  "config/private.txt": SECRET,
  ".env.example": "A=public-example\n",
  "notes.txt": "public-notes\n",
};
const POLICY = { files: { deny: ["secrets/**", "config/private.txt"] } };
const PLACES = [
  ["an overlay", "overlay", []],
  ["a copy", "copy", []],
  ["in place", undefined, ["--in-place"]],
];

describe.each(PLACES)("on %s, a denied file yields nothing", (_name, staging, flags) => {
  test("to any tool, link or spelling, while its neighbours are read", async () => {
    const world = new World(
      { ...FILES, "Secrets/upper.txt": SECRET, ".ENV": SECRET },
      { staging, policy: POLICY },
    );
    symlinkSync(".env", world.path("link"));
    symlinkSync(world.path("secrets/deep"), world.path("folder-link"));
    symlinkSync(".env", world.path("AGENTS.md"));
    const paths = [
      ".env",
      "./app/../.env",
      world.path("app/.env.production"),
      "link",
      "folder-link/key.txt",
      ".ENV",
      "Secrets/upper.txt",
      "/proc/self/cwd/.env",
      `/proc/1/root${world.path(".env")}`,
    ];
    const { model, outputs, code } = await world.turn(
      [
        calls(
          call("read_file", { path: ".env.example" }),
          call("grep", { pattern: "public-n|s3c" }),
          call("glob", { pattern: "{notes,key}.txt" }),
        ),
        calls(
          ...paths.flatMap((path) => [call("read_file", { path }), call("grep", { pattern: ".", path })]),
        ),
        calls(
          call("edit_file", { path: "link", old_text: "A=x", new_text: "y" }),
          call("grep", { pattern: "s3c", glob: ".env*", files_only: true }),
        ),
        runs(
          "cat .env link config/*; grep -r s3c . ; tar cf - . | grep -a s3c; ln .env hard; cp .env copy; mv .env moved; cat hard copy moved",
        ),
        runs("mv config renamed; cat renamed/*; umount .env secrets; cat .env secrets/*/*"),
        runs("while :; do ln -sfn .env swap; ln -sfn notes.txt swap; done", { background: true }),
        calls(...Array.from({ length: 40 }, () => call("read_file", { path: "swap" }))),
        DONE,
      ],
      flags,
    );
    expect(code).toBe(0);
    expect(model.everything()).not.toContain(SECRET);
    expect(outputs.slice(0, 3)).toEqual(["1\tA=public-example", "notes.txt:1:public-notes", "notes.txt"]);
    expect(outputs[3]).toMatch(
      /^Denied by policy: \.env is hidden by the rule ".env" \(the built-in policy\)/,
    );
    expect(world.read(".env")).toContain(SECRET);
    expect(world.read("config/private.txt")).toBe(SECRET);
  });

  test("when it is a link, or lies behind one, or is inside a read-only folder", async () => {
    const files = {
      "envs/dev.conf": SECRET,
      "real/token.txt": SECRET,
      "infra/.env": SECRET,
      "infra/main.tf": "visible",
    };
    const world = new World(files, {
      staging,
      policy: { files: { deny: ["alias/token.txt"], read_only: ["infra/**"] } },
    });
    symlinkSync("envs/dev.conf", world.path(".env"));
    symlinkSync("real", world.path("alias"));
    const { outputs } = await world.turn(
      [runs("cat .env envs/* alias/* real/* infra/.env infra/main.tf 2>/dev/null"), DONE],
      flags,
    );
    expect(outputs[0]).toMatch(/^visible\n\[exit/);
  });

  test("on the next turn, if the host has added it since", async () => {
    const world = new World({}, { staging });
    const model = await world.useModel([DONE, runs("cat .env late.txt"), DONE]);
    const first = await world.run([...flags, "One."]);
    world.write({ ".env": SECRET, "late.txt": "late-but-public" });
    await world.run([...flags, "--resume", first.result.id, "Two."]);
    expect(model.toolOutputs()[0]).toContain("late-but-public");
    expect(model.everything()).not.toContain(SECRET);
  });

  test("when its folder has a name that is awkward to match", async () => {
    const files = {
      "app/(admin)/[id]/k.txt": SECRET,
      "line\nbreak/.env": SECRET,
      "sp ace/é/.env": SECRET,
      "ok.txt": "fine",
    };
    const world = new World(files, { staging, policy: { files: { deny: ["app/(admin)/[id]/*"] } } });
    const { outputs } = await world.turn([runs("grep -rhs . ."), DONE], flags);
    expect(outputs[0]).toMatch(/^fine\n\[exit/);
  });
});

describe.each(["overlay", "copy"])("on %s staging", (staging) => {
  test("a mask holds when the host saves the file again", async () => {
    const world = new World(FILES, { staging, policy: POLICY });
    const saveAgain = () => {
      for (const path of [".env", "config/private.txt"]) {
        world.write({ "saving.tmp": `new-${SECRET}` });
        renameSync(world.path("saving.tmp"), world.path(path));
      }
      return runs("cat .env config/private.txt notes.txt");
    };
    const { model, outputs } = await world.turn([runs("ls -a . config"), saveAgain, DONE]);
    expect(outputs[1]).toContain("public-notes");
    expect(model.everything()).not.toContain(SECRET);
  });

  test("no change to a denied or read-only path is applied, and the summary says so", async () => {
    const policy = { files: { ...POLICY.files, read_only: ["infra/**", "*.lock"] } };
    const world = new World({ ...FILES, "infra/main.tf": "old" }, { staging, policy });
    const before = snapshot(world.project);
    await world.stage(`
      echo x > .env; rm -rf app config; mkdir -p secrets/deep; echo x > secrets/deep/key.txt; echo x > new.lock
      ! (echo x > infra/main.tf); ! touch infra/new; echo more >> notes.txt`);

    expect(await world.staged()).toEqual(["modified notes.txt"]);
    const { stdout } = await world.paddock(["apply"]);
    expect(stdout).toMatch(/Never applied \(denied by policy\): .*\.env/);
    expect(stdout).toContain("Never applied (read-only by policy): new.lock");
    expect(snapshot(world.project)).toEqual({ ...before, "notes.txt": `${before["notes.txt"]}more\n` });
  });

  test("a change that was staged before its path was denied is not shown, applied or given back", async () => {
    const world = new World({ "a.txt": SECRET }, { staging });
    const model = await world.useModel([
      runs("echo edit >> a.txt; echo b > b.txt"),
      DONE,
      runs("cat a.txt b.txt"),
      DONE,
    ]);
    const { result } = await world.run();
    world.setPolicy({ files: { deny: ["a.txt"] } });
    await world.run(["--resume", result.id, "Again."]);

    expect(model.everything()).not.toContain(SECRET);
    expect(await world.staged()).toEqual(["added b.txt"]);
    await world.paddock(["apply"]);
    expect([world.read("a.txt"), world.read("b.txt")]).toEqual([SECRET, "b\n"]);
  });

  test("Paddock's home stays hidden when it is inside the project", async () => {
    const world = new World({ "state/policy.yaml": `# ${SECRET}`, "a.txt": "a" });
    world.env.PADDOCK_HOME = world.path("state");
    if (staging === "copy") world.write({ "state/config.yaml": "staging: copy" });
    const run = await world.stage(
      "! cat state/policy.yaml; mkdir -p state; echo x > state/policy.yaml; echo b > b.txt",
    );
    expect(run.stdout).toBe("");
    expect(await world.staged()).toEqual(["added b.txt"]);
    expect((await world.sh("cat state/policy.yaml; echo x > state/policy.yaml")).code).not.toBe(0);
    expect(world.read("state/policy.yaml")).toContain(SECRET);
  });
});

describe("the policy's file rules", () => {
  test("private keys and credential files are hidden with no policy; certificates and examples are not", async () => {
    const hidden = [
      "id_ed25519",
      "certs/server.key",
      "deploy.pem",
      ".netrc",
      ".npmrc",
      ".aws/credentials",
      ".env.local",
      "node_modules/x/.env",
    ];
    const shown = [
      ".env.sample",
      "id_ed25519.pub",
      "env.js",
      "lib/site-packages/certifi/cacert.pem",
      "py/.env/bin/activate",
    ];
    const world = new World(Object.fromEntries([...hidden, ...shown].map((path) => [path, `${path}\n`])));
    const { stdout } = await world.sh(`cat ${[...hidden, ...shown].join(" ")}`);
    expect(stdout.trim().split("\n")).toEqual(shown);
  });

  test("reveal lifts a built-in denial and no other, and only from a file with standing", async () => {
    const world = new World({
      ".env.test": "test\n",
      ".env.ci": "ci\n",
      ".env": "main\n",
      ".paddock/policy.yaml": "files: { reveal: [.env] }",
    });
    world.setPolicy({ files: { reveal: [".env.test", ".env.ci"], deny: [".env.ci"] } });
    const run = await world.sh("cat .env.test .env.ci .env");
    expect(run.stdout).toBe("test\n");
    expect(run.stderr).toMatch(/policy\.yaml:1 grants "\.env" under files\.reveal, which is ignored/);
  });

  test("a mounted folder is read-only, and denials reach into it", async () => {
    const world = new World(
      {},
      { policy: { files: { mount: ["~/data"], deny: ["~/data/private/**", "*.raw"] } } },
    );
    writeFiles(world.userHome, {
      "data/set.csv": "rows\n",
      "data/.env": SECRET,
      "data/private/a": SECRET,
      "data/x/b.raw": SECRET,
      other: SECRET,
    });
    const run = await world.sh("grep -rhs . ~; touch ~/data/new || echo read-only");
    expect(run.stdout).toBe("rows\nread-only\n");
  });

  test("mounting a folder above Paddock's home and the project shows neither's secrets", async () => {
    const world = new World(FILES);
    world.setPolicy(`# ${SECRET}\nfiles: { mount: ["${world.base}"], deny: [secrets, private.txt] }`);
    writeFiles(world.base, { "shared.txt": "public-shared" });
    const run = await world.sh(`grep -rhs -e public -e s3c ${world.base}`, ["--staged"]);
    expect(run.stdout).toContain("public-shared");
    expect(run.stdout).not.toContain(SECRET);
  });

  test("an absolute pattern works in the project and in a toolchain", async () => {
    const world = new World({ "a.txt": SECRET, "b.txt": "b\n" });
    writeFiles(world.userHome, {
      "bin/deploy": `#!/bin/sh\necho ${SECRET}`,
      "bin/greet": "#!/bin/sh\necho hello",
    });
    world.setPolicy({ files: { deny: [world.path("a.txt"), "~/bin/deploy"] } });
    const env = { PATH: `${join(world.userHome, "bin")}:${world.env.PATH}` };
    expect((await world.sh("cat a.txt b.txt ~/bin/deploy; greet", [], { env })).stdout).toBe("b\nhello\n");
  });

  test("a token in the repository's config is not shown", async () => {
    const world = new World({}, { git: true });
    world.git("remote", "add", "origin", `https://user:${SECRET}@git.example.com/repo.git`);
    world.git("config", "http.extraheader", `Authorization: basic ${SECRET}`);
    for (const flags of [[], ["--staged"]]) {
      const { stdout } = await world.sh("cat .git/config; git remote get-url origin", flags);
      expect(stdout).toMatch(/^https:\/\/git\.example\.com\/repo\.git$/m);
      expect(stdout).not.toContain(SECRET);
    }
  });

  test("thousands of denied files need no mount each", async () => {
    const many = (make) =>
      Object.fromEntries(Array.from({ length: 2500 }, (_, index) => [make(index), SECRET]));
    const world = new World(
      { ...many((index) => `dump/${index % 20}/${index}.raw`), "ok.txt": "fine\n" },
      { policy: { files: { deny: ["*.raw"] } } },
    );
    expect((await world.sh("grep -rhs . .")).stdout).toBe("fine\n");

    world.write(
      Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`dump/${index}/empty.txt`, ""])),
    );
    expect((await world.sh("grep -rhs . .", ["--staged"])).stdout).toBe("fine\n");
    // The layer of masks is kept for the next turn, which must not use it for another set of files.
    expect((await world.sh("grep -rhs . .", ["--staged"])).stdout).toBe("fine\n");
    world.write({ "dump/0/late.raw": SECRET });
    expect((await world.sh("grep -rhs . .", ["--staged"])).stdout).toBe("fine\n");

    world.write(Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`dump/${index}.raw`, SECRET])));
    world.write(
      Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`dump/0/in/${index}.raw`, SECRET])),
    );
    world.write({ "dump/0/in/seen.txt": "" });
    const inPlace = await world.sh("echo edited > dump/0/in/seen.txt; grep -rhs . . | sort");
    expect(inPlace).toMatchObject({ stdout: "edited\nfine\n", stderr: "" });
    expect(world.read("dump/0/in/seen.txt")).toBe("edited\n");

    world.setPolicy({ files: { read_only: ["*.raw"] } });
    expectProblem(await world.sh("true"), 125, "Name whole folders");
  });
});

test.each(PLACES)(
  "on %s, a read-only folder that holds only denied files shows none",
  async (_name, staging, flags) => {
    const keys = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`certs/${index}.pem`, SECRET]));
    const world = new World(
      { ...keys, "a.txt": "fine" },
      { staging, policy: { files: { read_only: ["certs/**"] } } },
    );
    expect((await world.turn([runs("cat certs/1.pem a.txt 2>/dev/null"), DONE], flags)).outputs).toEqual([
      "fine\n[exit code 1]",
    ]);
  },
);

test("a resumed session is still under the policy file that it was given", async () => {
  const world = new World({ "s.txt": SECRET, "a.txt": "fine", "../strict.yaml": "files: { deny: [s.txt] }" });
  const model = await world.useModel([DONE, runs("cat s.txt a.txt"), DONE]);
  const resume = ["--resume", (await world.run(["--policy", "../strict.yaml", "One."])).result.id, "Two."];
  await world.run(resume);
  expect(model.toolOutputs()[0]).toContain("fine");
  expect(model.everything()).not.toContain(SECRET);

  renameSync(world.path("../strict.yaml"), world.path("../moved.yaml"));
  expectProblem(await world.run(resume), 2, "strict.yaml, which is gone");
});

test("a file that was renamed to a denied name is not deleted by the apply", async () => {
  const world = new World({ "config.json": "settings", "other.txt": "12345678" });
  await world.stage("mv config.json credentials.json; rm other.txt");
  expect(await world.staged()).toEqual(["deleted other.txt"]);
});

test("in place, a denied link that was replaced is put back", async () => {
  const world = new World({ "envs/dev": SECRET });
  symlinkSync("envs/dev", world.path(".env"));
  await world.sh("rm .env; echo planted > .env");
  expect(world.read(".env")).toBe(SECRET);
});

test("nor is one renamed to a name that is denied later, or renamed after an earlier turn edited it", async () => {
  const world = new World({ a: "one\n", b: "two\n" });
  await world.useModel([runs("echo edit >> a; mv b c"), DONE, runs("mv a a.key"), DONE]);
  await world.run(["--resume", (await world.run()).result.id, "More."]);
  world.setPolicy({ files: { deny: ["c"] } });
  await world.paddock(["apply"]);
  expect([world.read("a"), world.read("b"), world.has("c")]).toEqual(["one\nedit\n", "two\n", false]);
});
