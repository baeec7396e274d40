import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { gitRemote } from "../git-remote.ts";
import { testAuthority } from "../tls.ts";
import { GITHUB } from "./github.ts";
import { GITLAB } from "./gitlab.ts";
import { specification } from "./specification.ts";

export const FORGE_TOKEN = "forge-token-0123456789abcdef";

const KINDS = {
  github: { ...GITHUB, specification: specification("github") },
  gitlab: { ...GITLAB, specification: specification("gitlab") },
};

export function answer(response, status, json, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(json));
}

/**
 * GitHub or GitLab on loopback HTTPS: real git, and the API for pull requests, both of which demand `token`.
 * A request or a reply that the specification does not allow fails the test. `intercept(request, response, serve)`
 * may answer a request itself, and then returns true; `serve()` does what the API would, and gives its reply.
 */
export async function startForge(api = "github", { authority = testAuthority(), token = FORGE_TOKEN } = {}) {
  const kind = KINDS[api];
  const faults = [];
  const site = { api, authority, repositories: new Map(), pulls: [], intercept: () => false };

  async function serve(request) {
    const { pathname, searchParams } = new URL(request.url, site.origin);
    const raw = await text(request);
    if (request.headers.authorization !== `Bearer ${token}`) return [401, kind.unauthorised];
    const { operation, parameters } = kind.specification.match(
      request.method,
      pathname.slice(kind.prefix.length),
    );
    const [query, body] = [Object.fromEntries(searchParams), raw ? JSON.parse(raw) : undefined];
    const wrong = operation ? kind.specification.faultsOfRequest(operation, query, body) : [`no ${pathname}`];
    faults.push(...wrong);
    if (wrong.length > 0) return [400, { message: wrong.join() }];
    const [status, given] = kind.operations[operation.id](site, { parameters, query, body });
    const reply = kind.specification.reply(operation, status, given);
    faults.push(...reply.faults);
    return [status, reply.json];
  }

  const remote = await gitRemote(
    (request, response) => {
      if (site.intercept(request, response, () => serve(request))) return true;
      if (!request.url.startsWith(kind.prefix)) return false;
      serve(request).then((reply) => answer(response, ...reply));
      return true;
    },
    { tls: authority.tls, token },
  );
  onTestFinished(() => expect(faults).toEqual([]));

  function repository(path, files = undefined) {
    const made = remote.repository(`${path}.git`, files);
    const branches = () => made.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n");
    const about = {
      path,
      id: site.repositories.size + 1,
      branches,
      has: (branch) => branches().includes(branch),
      defaultBranch: () => made.git("symbolic-ref", "--short", "HEAD"),
    };
    site.repositories.set(path, Object.assign(made, about));
    return made;
  }

  /** Puts a world's repository on the forge as the remote `name`. Its user gets the token, and trusts the forge. */
  function host(world, path = "acme/app", name = "origin") {
    const made = repository(path);
    made.git("pull", "-q", world.project, "main");
    world.git("remote", "add", name, made.url);
    world.configure({ forges: { [remote.host]: { api, token_env: "FORGE_TOKEN" } } });
    Object.assign(world.env, { FORGE_TOKEN: token, NODE_EXTRA_CA_CERTS: authority.file });
    return made;
  }

  return Object.assign(site, {
    origin: remote.origin,
    address: remote.host,
    requests: remote.requests,
    repository,
    host,
    add(pull) {
      site.pulls.push({ state: "open", ...pull, number: site.pulls.length + 1 });
      return site.pulls.at(-1);
    },
    twinOf: (pull) =>
      site.pulls.find(
        (other) =>
          other.state === "open" &&
          ["source", "target", "branch", "base"].every((key) => other[key] === pull[key]),
      ),
  });
}
