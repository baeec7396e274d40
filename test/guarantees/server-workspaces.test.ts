import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { gitRemote } from "../support/git-remote.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { serve } from "../support/server.ts";
import { clone, filesOf, foldersOf, link, tarOf, upload } from "../support/workspaces.ts";
import { scratchFolder, writeFiles } from "../support/world.ts";

test("a clone reaches only what policy allows, by redirect or submodule too", async () => {
  const denied = await gitRemote();
  const hidden = denied.repository("hidden", { a: "a" });
  const allowed = await gitRemote(
    ({ url }, response) =>
      url.startsWith("/moved") &&
      response.writeHead(302, { location: `${hidden.url}/info/refs?service=git-upload-pack` }).end(),
  );
  const plain = allowed.repository("plain", { a: "a" });
  const outer = allowed.repository("outer", { a: "a" });
  outer.addSubmodule("lib", hidden.url, hidden.head);
  const local = allowed.repository("local", { a: "a" });
  local.addSubmodule("lib", `file://${hidden.folder}`, hidden.head);
  const { server, world } = await serve([], { policy: { network: { allow: [allowed.host] } } });

  for (const url of [hidden.url, `http://${allowed.host}/moved`, outer.url]) {
    const { status, body } = await clone(server, "w", { url });
    expect([status, body.error?.message]).toEqual([403, expect.stringContaining(`add "${denied.host}"`)]);
  }
  expect((await clone(server, "w", { url: local.url })).text).toContain("transport 'file' not allowed");
  for (const source of [{ url: `file://${hidden.folder}` }, { url: "-u" }, { url: plain.url, ref: "-f" }]) {
    expect((await clone(server, "w", source)).status).toBe(400);
  }
  expect(denied.requests).toEqual([]);
  expect(foldersOf(world)).toEqual([]);
  expect((await clone(server, "w", { url: plain.url })).status).toBe(201);

  const { stdout } = await world.paddock(["audit", "export"]);
  const entries = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const decisions = entries.filter(({ kind }) => kind === "connection");
  expect(new Set(decisions.map(({ tenant, verdict }) => `${tenant} ${verdict}`))).toEqual(
    new Set(["default allow", "default deny"]),
  );
});

test("a clone's credentials go to its own origin, and are kept nowhere", async () => {
  const password = "clone-pass-0123456789";
  const basic = Buffer.from(`someone:${password}`).toString("base64");
  const challenge = (response) => response.writeHead(401, { "www-authenticate": "Basic" }).end();
  const other = await gitRemote((_request, response) => challenge(response));
  const remote = await gitRemote(({ url, headers }, response) => {
    if (headers.authorization !== `Basic ${basic}`) return challenge(response);
    if (url.startsWith("/echo"))
      return response.writeHead(403, { "content-type": "text/plain" }).end(password);
    return false;
  });
  const own = remote.repository("own", { a: "a" });
  const outer = remote.repository("outer", { a: "a" });
  outer.addSubmodule("lib", `http://${other.host}/lib`, own.head);
  const { server, world } = await serve([], { policy: { network: { allow: [remote.host, other.host] } } });
  const signedIn = (name) =>
    clone(server, name, { url: `http://someone:${password}@${remote.host}/${name}` });

  expect((await clone(server, "own", { url: own.url })).status).toBe(422);
  const replies = [await signedIn("own"), await signedIn("outer"), await signedIn("echo")];
  expect(replies.map(({ status }) => status)).toEqual([201, 422, 422]);
  expect(new Set(other.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));

  const { stdout, stderr } = await server.stop();
  const files = readdirSync(world.home, { recursive: true }).map((path) => join(world.home, path));
  const stored = files.filter((file) => statSync(file).isFile()).map((file) => readFileSync(file, "latin1"));
  const all = [stdout, stderr, ...replies.map(({ text }) => text), ...stored].join("\n");
  expect([own.url, password, basic].map((text) => all.includes(text))).toEqual([true, false, false]);
});

test("an archive writes nothing outside its folder, is bounded, and says what is wrong with it", async () => {
  const { server, world } = await serve([], { files: { kept: "kept" } });
  const good = tarOf(["a", "x".repeat(2000)], { path: "run", mode: 0o6750, content: "#!" }, link("to", "a"));
  const folderEntry = tarOf({ path: "./", type: "Directory" }).subarray(0, 512);
  for (const [body, status, said] of [
    [tarOf(["../../../../project/new", "x"]), 400, "leads out"],
    [tarOf([world.path("new"), "x"]), 400, "leads out"],
    [tarOf(link("out", world.project), ["out/new", "x"]), 400, "behind a link"],
    [tarOf(link("out", world.path("kept")), ["out", "x"]), 400, "twice"],
    [tarOf(link("out", world.project), { path: "b", type: "Link", linkpath: "out/kept" }), 400, "hard link"],
    [tarOf({ path: "tty", type: "CharacterDevice" }), 400, "not a plain file"],
    [tarOf({ path: "pipe", type: "FIFO" }), 400, "not a plain file"],
    [tarOf({ path: "huge", size: 2 ** 31 }), 413, "over 1024 MiB"],
    [gzipSync(Buffer.alloc(512 * 100_001, folderEntry)), 413, "over 100000 files"],
    [gzipSync(gzipSync(good)), 400, "not a tar"],
    [Buffer.from("PK\x03\x04".repeat(300)), 400, "not a tar"],
    [Buffer.alloc(0), 400, "is empty"],
    [gzipSync(tarOf()), 400, "is empty"],
    [good.subarray(0, 1000), 400, "truncated"],
    [good.subarray(0, 2560), 400, "truncated"],
    [gzipSync(good).subarray(0, -4), 400, "truncated"],
  ]) {
    expect(await upload(server, "w", body)).toMatchObject({ status, text: expect.stringContaining(said) });
  }
  expect([readdirSync(world.project), world.read("kept"), foldersOf(world)]).toEqual([["kept"], "kept", []]);

  expect((await upload(server, "w", gzipSync(good))).status).toBe(201);
  const [folder] = foldersOf(world);
  expect(["to", "run"].map((name) => statSync(join(folder, name)).mode & 0o7777)).toEqual([0o644, 0o750]);
});

test("a workspace's own files grant nothing, and its sandbox sees no more of Paddock's home", async () => {
  const look = { command: "" };
  const script = [() => runs(look.command), DONE, () => runs(look.command), DONE];
  const { server, world, model } = await serve(script);
  const python = (folder) => ({ path: `${folder}/bin/python3`, mode: 0o755, content: "#!" });
  const other = { key: await server.key("editor", "other") };
  await upload(server, "theirs", tarOf(python("."), ["lib/note", "THEIRS"]), other);
  const [theirs] = foldersOf(world);
  const outside = join(world.base, "outside");
  writeFiles(outside, { "bin/python3": "#!", "lib/note": "OUTSIDE", config: "[user]\nname = OUTSIDE\n" });
  const grants = { files: { mount: [outside] }, audit: { anchor: join(outside, "anchor") } };
  const config = `[core]\nfsmonitor = touch ${outside}/ran\n[include]\npath = ${outside}/config\n`;
  const { body } = await upload(
    server,
    "ours",
    tarOf(
      ["own", "OURS"],
      [".paddock/policy.yaml", JSON.stringify(grants)],
      [".git/HEAD", "ref: refs/heads/main\n"],
      [".git/config", config],
      ["venv/pyvenv.cfg", `home = ${outside}/bin\n`],
    ),
  );
  expect(body.source.left_out).toEqual([".git"]);
  const ours = foldersOf(world).find((folder) => folder !== theirs);
  look.command = `cat own ${theirs}/lib/note ${outside}/lib/note /etc/gitconfig; find ${world.home} -not -path '${ours}/*' | sed 's/^/saw /'`;
  await server.run({ workspace: "ours" });
  const [seen] = model.toolOutputs();
  expect(seen.match(/OURS|THEIRS|OUTSIDE/g)).toEqual(["OURS"]);
  expect(seen.match(/(?<=saw ).*/g)).toEqual([world.home, join(world.home, "workspaces"), ours]);
  expect(readdirSync(outside).sort()).toEqual(["bin", "config", "lib"]);

  // A host folder's virtual environment is believed, but not into the home.
  world.write({ "venv/pyvenv.cfg": `home = ${theirs}/bin\n`, "env/pyvenv.cfg": `home = ${outside}/bin\n` });
  await server.run({ workspace: "app" });
  expect(
    model
      .toolOutputs()
      .at(-1)
      .match(/THEIRS|OUTSIDE/g),
  ).toEqual(["OUTSIDE"]);

  writeFiles(ours, { ".paddock/agents/wide.yaml": JSON.stringify({ policy: grants }) });
  const checked = await world.paddock(["policy", "check", "--agent", "wide"], { cwd: ours });
  expect(checked.stdout + checked.stderr).toMatch(/wide\.yaml.*not trusted/);

  writeFiles(outside, { "private.yaml": "OUTSIDE: 1\n" });
  await upload(server, "linked", tarOf(link(".paddock/policy.yaml", join(outside, "private.yaml"))));
  const refused = await server.request("POST", "/api/sessions", { body: { workspace: "linked" } });
  expect([refused.status, refused.text.includes("OUTSIDE")]).toEqual([400, false]);
});

test("the file routes give no denied path's content or name, and write nothing that governs unasked", async () => {
  const script = [runs("echo HIDDEN > later.txt; ln -s .env staged-link; echo open > new"), DONE];
  const { server, world } = await serve(script, { files: { outside: "HIDDEN" } });
  await upload(
    server,
    "w",
    tarOf(
      ["open", "open"],
      [".env", "HIDDEN"],
      ["vault/key", "HIDDEN"],
      ["target", "HIDDEN"],
      link("id_rsa", "target"),
      link("file-link", ".env"),
      link("folder-link", "vault"),
      link("out", world.project),
    ),
  );
  const [folder] = foldersOf(world);
  writeFiles(folder, { ".git/description": "HIDDEN" });
  const { session_id } = await server.run({ workspace: "w" });
  world.setPolicy({ files: { deny: ["vault", "later.txt"], read_only: ["open"] } });

  const workspace = filesOf(server, "/api/workspaces/w");
  const shown = ["file-link", "folder-link", "open", "out"];
  for (const [files, names] of [
    [workspace, shown],
    [filesOf(server, `/api/sessions/${session_id}`), [...shown, "new", "staged-link"].sort()],
  ]) {
    expect(await files.list()).toEqual(names);
    expect((await files.read("open")).text).toBe("open");
    const absent = [".env", "vault/key", "target", "later.txt", ".git/description", "folder-link/key"];
    for (const path of [...absent, "out/outside"]) expect((await files.read(path)).status, path).toBe(404);
    for (const path of ["file-link", "../w", "/open"])
      expect((await files.read(path)).status, path).toBe(400);
    expect((await files.call("GET", "files", { path: "vault" })).status).toBe(404);
    expect((await files.call("GET", "files", { path: "folder-link" })).status).toBe(400);
    const archive = await files.download();
    expect(
      String(execFileSync("tar", ["tz"], { input: archive }))
        .trim()
        .split("\n"),
    ).toEqual(names);
    expect(gunzipSync(archive).includes("HIDDEN")).toBe(false);
  }

  for (const path of [".env", "vault/new", "target", "open", ".git/config", "a/.GIT/hooks/x"]) {
    expect((await workspace.write(path, "x", { accept: path })).status, path).toBe(403);
    expect((await workspace.remove(path, { accept: path })).status, path).toBe(403);
  }
  expect((await workspace.write("out/new", "x")).status).toBe(409);
  expect((await workspace.remove("out/outside")).status).toBe(404);
  expect(readdirSync(world.project)).toEqual(["outside"]);
  expect((await workspace.write(".envrc", "x")).status).toBe(403);
  expect(existsSync(join(folder, ".envrc"))).toBe(false);
  expect((await workspace.write(".envrc", "x", { accept: ".envrc" })).status).toBe(204);
  expect(readFileSync(join(folder, ".envrc"), "utf8")).toBe("x");
});

test("a file or its folder that is swapped for a link just as it is opened gives nothing denied", async () => {
  const preloads = scratchFolder();
  writeFiles(preloads, {
    // The swap comes after every check, at the last moment before the file is opened.
    "swap.cjs": `
      const fs = require("node:fs");
      const { openSync } = fs;
      const swaps = { "file.txt": ["file.txt", ".env"], "inner.txt": ["folder", "vault"] };
      const order = __dirname + "/root";
      fs.openSync = (path, ...rest) => {
        const [name, target] = swaps[String(path).split("/").at(-1)] ?? [];
        if (name && fs.existsSync(order)) {
          const place = fs.readFileSync(order, "utf8") + "/" + name;
          fs.unlinkSync(order);
          fs.renameSync(place, place + ".moved");
          fs.symlinkSync(target, place);
        }
        return openSync(path, ...rest);
      };`,
  });
  const { server, world } = await serve([], {
    files: { "file.txt": "open", "folder/inner.txt": "open", ".env": "HIDDEN", "vault/inner.txt": "HIDDEN" },
    policy: { files: { deny: ["vault"] } },
    env: { NODE_OPTIONS: `--require ${preloads}/swap.cjs` },
  });
  const read = (path) => server.request("GET", `/api/workspaces/app/file?path=${path}`);
  for (const [path, swapped, answer] of [
    ["file.txt", "file.txt", 404],
    // The folder that was checked is the one that is read.
    ["folder/inner.txt", "folder", 200],
  ]) {
    expect((await read(path)).text).toBe("open");
    writeFiles(preloads, { root: world.project });
    const { status, text } = await read(path);
    expect([world.has(`${swapped}.moved`), world.read(path)]).toEqual([true, "HIDDEN"]);
    expect(text).not.toContain("HIDD");
    expect(status, text).toBe(answer);
  }
});
