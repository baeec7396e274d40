- protection: a key reaches only its own project's runs
  edits:
    - file: src/app/service/runs.ts
      old: run?.tenant !== tenant
      new: "!run"
  test: test/guarantees/server-routes.test.ts
  title: every route of the OpenAPI document refuses no key
- protection: a key reaches only its own project's workspaces
  edits:
    - file: src/app/service/workspaces.ts
      old: .selectAll().where("tenant", "=", tenant)
      new: .selectAll()
  test: test/guarantees/server-routes.test.ts
  title: every route of the OpenAPI document refuses no key
- protection: a key reaches only its own project's sandboxes
  edits:
    - file: src/app/sandboxes/sandboxes.ts
      old: life?.tenant === caller.tenant
      new: life
  test: test/guarantees/server-routes.test.ts
  title: every route of the OpenAPI document refuses no key
- protection: a project's sandboxes have a cap
  edits:
    - file: src/app/sandboxes/sandboxes.ts
      old: this.#requireRoom(caller);
      new: ""
  test: test/sandboxes/cap.test.ts
  title: a project has at most max_sandboxes
