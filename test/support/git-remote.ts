import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { webServer } from "./loopback.ts";
import { CLEAN_PATH, scratchFolder, writeFiles } from "./world.ts";

const IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];

/** The token of `Bearer TOKEN`, or the password of `Basic`. */
function tokenOf({ authorization = "" }) {
  const [kind, value = ""] = authorization.split(" ");
  if (kind.toLowerCase() !== "basic") return value;
  const pair = String(Buffer.from(value, "base64"));
  return pair.slice(pair.indexOf(":") + 1);
}

/**
 * Real git, over HTTP on a free loopback port. `intercept` may answer a request itself, and then returns true.
 * With the `tls` of a `testAuthority`, it speaks HTTPS. With a `token`, it demands that, and takes pushes.
 */
export async function gitRemote(intercept = () => false, { tls = undefined, token = undefined } = {}) {
  const root = scratchFolder();
  const env = { PATH: CLEAN_PATH, HOME: root };
  const requests = [];
  const { server, scheme } = webServer(tls, async (request, response) => {
    requests.push(request);
    if (intercept(request, response)) return;
    if (token !== undefined && tokenOf(request.headers) !== token) {
      response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
      return;
    }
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
        // The backend takes a push only from a user whom the web server has named.
        ...(token !== undefined && { REMOTE_USER: "user" }),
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
  const origin = `${scheme}://${host}`;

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
    mkdirSync(folder, { recursive: true });
    git("init", "-q", "-b", "main");
    return { url: `${origin}/${name}`, folder, git, commit, addSubmodule, head: files && commit(files) };
  }
  return { host, origin, requests, repository };
}
