import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { CLEAN_PATH, scratchFolder, writeFiles } from "./world.ts";

const IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];

/** Real git, over HTTP on a free loopback port. `intercept` may answer a request itself, and then returns true. */
export async function gitRemote(intercept = () => false) {
  const root = scratchFolder();
  const env = { PATH: CLEAN_PATH, HOME: root };
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(request);
    if (intercept(request, response)) return;
    const { pathname, search } = new URL(request.url, "http://remote");
    const backend = spawn("git", ["http-backend"], {
      stdio: ["pipe", "pipe", "ignore"],
      env: {
        ...env,
        GIT_PROJECT_ROOT: root,
        GIT_HTTP_EXPORT_ALL: "1",
        GIT_PROTOCOL: request.headers["git-protocol"] ?? "",
        HTTP_CONTENT_ENCODING: request.headers["content-encoding"] ?? "",
        CONTENT_TYPE: request.headers["content-type"] ?? "",
        REQUEST_METHOD: request.method,
        PATH_INFO: pathname,
        QUERY_STRING: search.slice(1),
      },
    });
    request.pipe(backend.stdin.on("error", () => {}));
    const output = await buffer(backend.stdout);
    const end = output.indexOf("\r\n\r\n");
    const lines = String(output.subarray(0, end)).split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
    response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const host = `127.0.0.1:${server.address().port}`;

  /** A repository with one commit, if it has files. */
  function repository(name, files = undefined) {
    const folder = join(root, name);
    const git = (...args) =>
      execFileSync("git", [...IDENTITY, ...args], { cwd: folder, env, encoding: "utf8" }).trim();
    const commit = (changed) => {
      writeFiles(folder, changed);
      git("add", "--", ...Object.keys(changed));
      git("commit", "-q", "-m", "Change");
      return git("rev-parse", "HEAD");
    };
    const addSubmodule = (path, url, head) => {
      git("update-index", "--add", "--cacheinfo", `160000,${head},${path}`);
      commit({ ".gitmodules": `[submodule "${path}"]\n\tpath = ${path}\n\turl = ${url}\n` });
    };
    mkdirSync(folder);
    git("init", "-q", "-b", "main");
    return { url: `http://${host}/${name}`, folder, git, commit, addSubmodule, head: files && commit(files) };
  }
  return { host, requests, repository };
}
