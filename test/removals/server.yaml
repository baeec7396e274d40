- protection: a request needs a key, on loopback too
  edits:
    - file: src/server/doorkeeper.ts
      old: if (signIn) return callerOf(signIn.key);
      new: 'return signIn ? callerOf(signIn.key) : { tenant: "default", roles: ["viewer"], actor: "loopback" };'
  test: test/guarantees/server-routes.test.ts
  title: sign-in and signed webhooks need no key
- protection: a key reaches only its own project's sessions
  edits:
    - file: src/app/service/sessions.ts
      old: .where("tenant", "=", tenant);
      new: ;
  test: test/guarantees/server-routes.test.ts
  title: every route of the OpenAPI document refuses no key
- protection: to stop one session stops no other
  edits:
    - file: src/app/service/runner.ts
      old: active?.stop.abort(reason);
      new: for (const each of this.#active.values()) each.stop.abort(reason);
  test: test/guarantees/server-streams.test.ts
  title: to stop one session stops no other
- protection: a key that may run agents cannot define them
  edits:
    - file: src/access/roles.ts
      old: 'edit: { roles: ["editor"]'
      new: 'edit: { roles: ["editor", "runner"]'
  test: test/guarantees/server-routes.test.ts
  title: a runner defines no agent
- protection: definitions can be locked
  edits:
    - file: src/app/service/revise.ts
      old: service.settings.lock_definitions
      new: "false"
  test: test/guarantees/server-routes.test.ts
  title: a runner defines no agent
- protection: commands and extra_args can be locked
  edits:
    - file: src/app/service/agents.ts
      old: if (launchKey) refuseUnderLock(service, launchKey);
      new: ""
  test: test/guarantees/server-routes.test.ts
  title: a runner defines no agent
- protection: queued turns have a cap
  edits:
    - file: src/sessions/fair-queue.ts
      old: share.waiting.size >= this.limits.waitingPerTenant
      new: "false"
  test: test/guarantees/server-streams.test.ts
  title: turns and subscribers past their caps get 429
- protection: subscribers have a cap
  edits:
    - file: src/server/doorkeeper.ts
      old: (this.#subscribers.get(tenant) ?? 0) >= most
      new: "false"
  test: test/guarantees/server-streams.test.ts
  title: turns and subscribers past their caps get 429
- protection: a body has a cap, also with no stated length
  edits:
    - file: src/server/json-body.ts
      old: if (size > LIMITS.requestBytes) throw tooLarge();
      new: ""
  test: test/guarantees/server-routes.test.ts
  title: bad input gets its 4xx
- protection: a slow subscriber costs bounded memory
  edits:
    - file: src/server/send.ts
      old: if (response.write(chunk)) return true;
      new: if (response.write(chunk) || !response.destroyed) return true;
  test: test/guarantees/server-streams.test.ts
  title: subscribers that read nothing cost bounded memory
- protection: a 20 KB header is accepted
  edits:
    - file: src/server/server.ts
      old: "maxHeaderSize: LIMITS.requestHeaderBytes,"
      new: ""
  test: test/guarantees/server-routes.test.ts
  title: bad input gets its 4xx
- protection: bad input does not fall through to 500
  edits:
    - file: src/base/parse-json-body.ts
      old: throw new Problem("invalid_request", message, "Send one JSON object, in UTF-8.");
      new: throw error;
  test: test/guarantees/server-routes.test.ts
  title: bad input gets its 4xx
- protection: an upstream's status is not echoed as ours
  edits:
    - file: src/server/responses/replies.ts
      old: "    return projection.response;"
      new: |2-
            if (projection.response.error?.message.includes("401")) throw new Problem("unauthenticated", "", "");
            return projection.response;
    - file: src/server/responses/replies.ts
      old: import { readEvents }
      new: |-
        import { Problem } from "../../base/problem.ts";
        import { readEvents }
  test: test/guarantees/server-streams.test.ts
  title: every stream ends with its terminal frames when the model fails
- protection: a stream that breaks off ends with its terminal frames
  edits:
    - file: src/server/send.ts
      old: if (!response.destroyed) response.write(reply.onFailure
      new: if (false) response.write(reply.onFailure
  test: test/guarantees/server-access.test.ts
  title: the open stream of a revoked or expired key ends
- protection: a turn with nothing to show says so, judged on what was sent
  edits:
    - file: src/server/activity.ts
      old: ' && this.#speaking.text.trim() !== ""'
      new: ""
  test: test/guarantees/server-streams.test.ts
  title: a turn with nothing to show says so
- protection: a quiet turn is kept alive
  edits:
    - file: src/server/send.ts
      old: 'if (!response.writableNeedDrain) response.write(": keep-alive\n\n");'
      new: ""
  test: test/guarantees/server-sdk.test.ts
  title: the SDK waits on a quiet turn
- protection: the SDK's time-out is derived from the server's
  edits:
    - file: src/sdk/http/silence.ts
      old: MISSED_KEEP_ALIVES * seconds * 1000 + GRACE_MS
      new: GRACE_MS
  test: test/guarantees/server-sdk.test.ts
  title: time-out outlasts two keep-alives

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
- protection: a key reaches only its own project's keys
  edits:
    - file: src/app/api/keys.ts
      old: key?.tenant !== tenant
      new: "!key"
  test: test/guarantees/server-routes.test.ts
  title: every route of the OpenAPI document refuses no key
- protection: a key lists only its own project's keys
  edits:
    - file: src/app/api/keys.ts
      old: .where("tenant", "=", caller.tenant)
      new: ""
  test: test/guarantees/server-routes.test.ts
  title: every route of the OpenAPI document refuses no key
- protection: a key reaches only its own project's approvals
  edits:
    - file: src/app/service/approvals.ts
      old: .where("sessions.tenant", "=", tenant)
      new: ""
  test: test/guarantees/server-routes.test.ts
  title: every route of the OpenAPI document refuses no key
- protection: a key lists only its own project's approvals
  edits:
    - file: src/app/service/approvals.ts
      old: .where("tenant", "=", caller.tenant)
      new: ""
  test: test/guarantees/server-routes.test.ts
  title: every route of the OpenAPI document refuses no key
- protection: a key reaches only its own project's definitions
  edits:
    - file: src/store/revisions.ts
      old: store.selectFrom(this.table).where("tenant", "=", tenant).where("name"
      new: store.selectFrom(this.table).where("name"
  test: test/guarantees/server-routes.test.ts
  title: every route of the OpenAPI document refuses no key
- protection: the events that are kept for a slow subscriber have a cap
  edits:
    - file: src/sessions/channel.ts
      old: if (this.#bytes > this.bytesMax) this.#dropOldest();
      new: ""
  test: test/server/feed.test.ts
  title: only the latest events are kept in memory
- protection: to stop a session does not drain the server
  edits:
    - file: src/app/service/runner.ts
      old: active?.stop.abort(reason);
      new: active?.stop.abort(reason); this.isDraining = true;
  test: test/guarantees/server-streams.test.ts
  title: to stop one session stops no other
- protection: a shutdown lets the turns that run finish
  edits:
    - file: src/app/service/runner.ts
      old: if (!deadline.aborted) await Promise.race(
      new: for (const { stop } of [...this.#active.values()].slice(0, 1)) stop.abort(STOPPED); if (!deadline.aborted) await Promise.race(
  test: test/guarantees/server-streams.test.ts
  title: SIGTERM lets a turn finish
