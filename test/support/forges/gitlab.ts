const stateOf = ({ state }) => (state === "open" ? "opened" : state);

function projectOf({ repositories }, id) {
  return [...repositories.values()].find((each) => each.path === id || each.id === Number(id));
}

export const GITLAB = {
  prefix: "/api/v4",
  unauthorised: { message: "401 Unauthorized" },
  operations: {
    "get project"(site, { parameters: [id] }) {
      const found = projectOf(site, id);
      if (!found) return [404, { message: "404 Project Not Found" }];
      return [200, { id: found.id, path_with_namespace: found.path, default_branch: found.defaultBranch() }];
    },
    "get branch"(site, { parameters: [id, name] }) {
      return projectOf(site, id).has(name) ? [200, { name }] : [404, { message: "404 Branch Not Found" }];
    },
    "list merge requests"(site, { parameters: [id], query: { source_branch, state = "all" } }) {
      const wanted = (pull) =>
        pull.target === projectOf(site, id) &&
        (source_branch ?? pull.branch) === pull.branch &&
        (state === "all" || state === stateOf(pull));
      return [
        200,
        site.pulls
          .filter(wanted)
          .reverse()
          .map((pull) => shown(site, pull)),
      ];
    },
    "create merge request"(site, { parameters: [id], body }) {
      const [source, target] = [projectOf(site, id), projectOf(site, body.target_project_id ?? id)];
      const { source_branch: branch, target_branch: base, title, description } = body;
      // As GitLab's own tracker reports, a target branch that is not there is no error.
      const pull = { source, target, branch, base, title, body: description };
      const twin = site.twinOf(pull);
      if (!twin) return [201, shown(site, site.add({ ...pull, isDraft: title.startsWith("Draft:") }))];
      const message = `Another open merge request already exists for this source branch: !${twin.number}`;
      return [409, { message: [message] }];
    },
  },
};

function shown({ origin }, pull) {
  const { number, title, body, source, target, branch, base, isDraft } = pull;
  return {
    id: 1000 + number,
    iid: number,
    title,
    description: body,
    draft: isDraft,
    state: stateOf(pull),
    source_branch: branch,
    target_branch: base,
    project_id: target.id,
    source_project_id: source.id,
    target_project_id: target.id,
    web_url: `${origin}/${target.path}/-/merge_requests/${number}`,
  };
}
