const invalid = (error) => [422, { message: "Validation Failed", documentation_url: "", errors: [error] }];

export const GITHUB = {
  prefix: "/api/v3",
  unauthorised: { message: "Bad credentials" },
  operations: {
    "repos/get"(site, { parameters }) {
      const found = site.repositories.get(parameters.join("/"));
      if (!found) return [404, { message: "Not Found" }];
      return [200, { id: found.id, full_name: found.path, default_branch: found.defaultBranch() }];
    },
    "pulls/list"(site, { parameters, query: { head = "", state = "open" } }) {
      const wanted = (pull) =>
        pull.target.path === parameters.join("/") &&
        // GitHub ignores a head that has no owner.
        (!head.includes(":") || head === labelOf(pull)) &&
        (state === "all" || state === shown(site, pull).state);
      return [
        200,
        site.pulls
          .filter(wanted)
          .reverse()
          .map((pull) => shown(site, pull)),
      ];
    },
    "pulls/create"(site, { parameters, body }) {
      const target = site.repositories.get(parameters.join("/"));
      const [branch, owner = parameters[0]] = body.head.split(":").reverse();
      const source = site.repositories.get(body.head_repo ?? `${owner}/${parameters[1]}`);
      if (!source?.has(branch)) return invalid({ resource: "PullRequest", field: "head", code: "invalid" });
      if (!target.has(body.base)) return invalid({ resource: "PullRequest", field: "base", code: "invalid" });
      const pull = { source, target, branch, base: body.base, title: body.title, body: body.body };
      if (site.twinOf(pull)) {
        const message = `A pull request already exists for ${labelOf(pull)}.`;
        return invalid({ resource: "PullRequest", code: "custom", message });
      }
      return [201, shown(site, site.add({ ...pull, isDraft: body.draft === true }))];
    },
  },
};

const labelOf = ({ source, branch }) => `${source.path.split("/")[0]}:${branch}`;

function shown({ origin }, pull) {
  const { number, title, body, state, target, branch, base, isDraft } = pull;
  return {
    number,
    title,
    body,
    draft: isDraft,
    html_url: `${origin}/${target.path}/pull/${number}`,
    state: state === "open" ? "open" : "closed",
    merged_at: state === "merged" ? "2026-01-01T00:00:00Z" : null,
    head: { ref: branch, label: labelOf(pull) },
    base: { ref: base },
  };
}
