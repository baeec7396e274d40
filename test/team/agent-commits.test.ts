import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { Redactor } from "../../src/base/redactor.ts";
import { cleanAuthor, cleanMessage, withTrailers } from "../../src/workspace/branch/message.ts";
import { requireBranchName } from "../../src/workspace/branch/name.ts";
import { AgentObjects } from "../../src/workspace/commits/agent-objects.ts";
import { lineUp } from "../../src/workspace/commits/line-up.ts";
import { Pace } from "../../src/workspace/commits/pace.ts";
import { objectId } from "../../src/workspace/git/objects.ts";
import { Trees } from "../../src/workspace/git/trees.ts";
import { commit, commitsOf, everyObject } from "../support/branches.ts";
import { requireProgram, scratchFolder, World, writeFiles } from "../support/world.ts";

/** A `.git` as an agent could leave it, beside an empty repository of the user's. */
class Forgery {
  readonly base = scratchFolder();
  readonly root = join(this.base, "layer");

  fileOf = (id: string) => join(this.root, ".git/objects", id.slice(0, 2), id.slice(2));

  object(type: string, content: Buffer, size = content.length): string {
    const id = objectId("sha1", type, content);
    mkdirSync(dirname(this.fileOf(id)), { recursive: true });
    writeFileSync(this.fileOf(id), deflateSync(Buffer.concat([Buffer.from(`${type} ${size}\0`), content])));
    return id;
  }

  blob = () => this.object("blob", Buffer.from("text\n"));
  tree = (...entries: Array<[string, string]>) =>
    this.object(
      "tree",
      Buffer.concat(entries.flatMap(([name, id]) => [Buffer.from(`${name}\0`), Buffer.from(id, "hex")])),
    );
  commit = (tree: string, parent?: string) =>
    this.object("commit", Buffer.from(`tree ${tree}\n${parent ? `parent ${parent}\n` : ""}\nMessage\n`));

  async pathsOf(tip: string): Promise<string[]> {
    const folder = join(this.base, "user");
    mkdirSync(join(folder, "objects"), { recursive: true });
    const repository = { gitFolder: folder, commonFolder: folder };
    const written = { root: this.root, folder: ".git" };
    const objects = new AgentObjects(
      requireProgram("git"),
      join(this.base, "scratch"),
      repository,
      written,
      "sha1",
    );
    try {
      const { commits } = await lineUp(objects, new Trees(objects.read), tip, new Pace());
      return commits.flatMap(({ edits }) => [...edits.keys()]);
    } finally {
      await objects.close();
    }
  }
}

describe("an agent's objects", () => {
  test.each(["100644 ..", "40000 .", "100644 a/b", "100644 ", "60644 device", `100644 ${"x".repeat(300)}`])(
    "cannot have the entry %j",
    async (entry) => {
      const git = new Forgery();
      await expect(git.pathsOf(git.commit(git.tree([entry, git.blob()])))).rejects.toThrow(
        /malformed|too long/,
      );
    },
  );

  test("cannot be endless or huge", async () => {
    const git = new Forgery();
    let tree = git.tree(["100644 a", git.blob()]);
    expect(await git.pathsOf(git.commit(tree))).toEqual(["a"]);
    let tip = git.commit(tree);
    for (let count = 0; count < 500; count++) tip = git.commit(tree, tip);
    await expect(git.pathsOf(tip)).rejects.toThrow("over 500");
    for (let depth = 0; depth < 10; depth++) {
      tree = git.tree(...[..."abcdefghij"].map((name): [string, string] => [`40000 ${name}`, tree]));
    }
    await expect(git.pathsOf(git.commit(tree))).rejects.toThrow("over 50000 paths");
    await expect(git.pathsOf(git.commit(git.object("tree", Buffer.alloc(1), 2 ** 40)))).rejects.toThrow(
      /is over|too large/,
    );
  });

  test("are not looked for through a link, an alternate or a pipe", async () => {
    const git = new Forgery();
    const tip = git.commit(git.tree(["100644 a", git.blob()]));
    const elsewhere = join(git.base, "elsewhere", tip.slice(0, 2), tip.slice(2));
    mkdirSync(dirname(elsewhere), { recursive: true });
    renameSync(git.fileOf(tip), elsewhere);
    writeFiles(git.root, {
      ".git/objects/info/alternates": join(git.base, "elsewhere"),
      ".git/objects/pack/x": "",
    });
    symlinkSync(elsewhere, git.fileOf(tip));
    execFileSync("mkfifo", ["pack-1.idx", "pack-1.pack"], { cwd: join(git.root, ".git/objects/pack") });
    await expect(git.pathsOf(tip)).rejects.toThrow("is missing");
    renameSync(elsewhere, git.fileOf(tip));
    expect(await git.pathsOf(tip)).toEqual(["a"]);
  });

  test("bring no .git, submodule or name that poses as .git to a branch", async () => {
    const world = new World({ "a.txt": "a\n" }, { git: true });
    const entries = [
      "040000 tree $inner\\t.GIT",
      "040000 tree $inner\\tgit~1",
      "160000 commit $(git rev-parse HEAD)\\tmodule",
      "100644 blob $(git rev-parse HEAD:a.txt)\\tplain",
    ];
    await world.stage(
      [
        `inner=$(printf "100644 blob $(echo PLANTED | git hash-object -w --stdin)\\tconfig" | git mktree)`,
        `tree=$({ git ls-tree HEAD; printf "${entries.join("\\n")}\\n"; } | git mktree)`,
        `git update-ref HEAD $(git commit-tree -p HEAD -m Odd $tree); echo b > b.txt; ${commit("Plain")}`,
      ].join("; "),
    );
    await world.paddock(["apply", "--branch", "fix"]);
    expect(commitsOf(world, "fix")).toEqual(["Odd: A plain", "Plain: A b.txt, D plain"]);
    expect(everyObject(world)).not.toContain("PLANTED");
  });
});

test("a branch's name is taken only if git would take it", () => {
  const bad = [
    "",
    "-a",
    "a b",
    "a..b",
    "a/",
    "/a",
    "a//b",
    "a.",
    ".a",
    "a/.b",
    "a.lock",
    "a.lock/b",
    "a@{1}",
  ];
  for (const name of [...bad, "a~", "a\\b", "a\n", "@", "HEAD", "refs/heads/a", "x".repeat(201)]) {
    expect(() => requireBranchName(name), name).toThrow("cannot be a branch's name");
  }
  for (const name of ["fix/login", "a.b-c_d", "é/1", "a@b", "head/x"]) requireBranchName(name);
});

test("git finds Paddock's trailers, and only those, whatever the message", () => {
  const trailers = { session: "s", checkpoint: { seq: 1, hash: "h" } };
  const own = "Paddock-Session: s\nPaddock-Checkpoint: 1 h\n";
  const parsed = (text: string) => {
    const input = withTrailers(cleanMessage(text, new Redactor()), trailers);
    const options = { input, env: { PATH: "/usr/bin:/bin" }, cwd: "/", encoding: "utf8" } as const;
    return execFileSync(requireProgram("git"), ["interpret-trailers", "--parse"], options);
  };
  const scissors = `# ${"-".repeat(24)} >8 ${"-".repeat(24)}`;
  for (const text of [
    "",
    "fix: a",
    "A\r\n\r\nPADDOCK-session: x\r\n",
    "A\n\n---\nB",
    `A\n\n${scissors}\nB`,
    "A\0\x1b[2J",
  ]) {
    expect(parsed(text), text).toBe(own);
  }
  expect(parsed("A\n\nCo-authored-by: B <b@example.com>\n")).toBe(
    `Co-authored-by: B <b@example.com>\n${own}`,
  );
  expect(cleanAuthor("A <a> <b> 1 +0000", new Redactor())).toBeUndefined();
});
