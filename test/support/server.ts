import { createParser } from "eventsource-parser";
import { expect, vi } from "vitest";
import { PATIENCE, withWorker } from "./cluster/engine-switch.ts";
import { createKeyIn } from "./in-process.ts";
import { World } from "./world.ts";

export const TOKEN = "test-admin-token-0123456789abcdef";

/** The built server, on a free loopback port, in a `World`. The world's project is listed as the workspace `app`. */
export class Served {
  /** `settings` is the `server` section of config.yaml. */
  static async start(world, settings = {}, { env = {}, args = [] } = {}) {
    world.configure({ server: { workspaces: { app: { path: world.project } }, ...settings } });
    const served = new Served();
    served.world = world;
    served.process = world.start(["serve", "--port", "0", "--json", ...args], {
      env: { PADDOCK_TOKEN: TOKEN, ...env },
    });
    const started = new Promise((resolve) => served.process.child.stdout.once("data", resolve));
    await Promise.race([started, served.process.finished]);
    const { url, key } = JSON.parse(served.process.printed() || "{}");
    if (!url) throw new Error(`The server did not start: ${(await served.process.finished).stderr}`);
    served.process = await withWorker(served.process, world, { env, args });
    return Object.assign(served, { url, shownKey: key });
  }

  /** `key: null` sends none. A `body` that is not a string or bytes is sent as JSON. */
  fetch(method, path, { body = undefined, key = TOKEN, headers = {}, signal = undefined } = {}) {
    const isRaw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    return fetch(this.url + path, {
      method,
      body: isRaw ? body : JSON.stringify(body),
      headers: {
        "content-type": "application/json",
        ...(key && { authorization: `Bearer ${key}` }),
        ...headers,
      },
      signal,
    });
  }

  async request(method, path, options = undefined) {
    const response = await this.fetch(method, path, options);
    const text = await response.text();
    const isJson = response.headers.get("content-type") === "application/json";
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: isJson ? JSON.parse(text) : undefined,
    };
  }

  /** The body of a request that must succeed. */
  async ok(method, path, body = undefined, options = {}) {
    const reply = await this.request(method, path, { ...options, body });
    if (reply.status >= 300) throw new Error(`${method} ${path} gave ${reply.status}: ${reply.text}`);
    return reply.body;
  }

  /** A turn of the own API, once it has ended. */
  async ended({ id }, options = undefined) {
    await (await this.fetch("GET", `/api/turns/${id}/stream`, options)).text();
    return this.ok("GET", `/api/turns/${id}`, undefined, options);
  }

  /** Runs a first turn in a new session, to its end. */
  async run(body = {}, options = undefined) {
    const turn = await this.ok("POST", "/api/turns", { prompt: "Do the task.", ...body }, options);
    return this.ended(turn, options);
  }

  async next({ session_id }, body = {}, options = undefined) {
    const path = `/api/sessions/${session_id}/turns`;
    return this.ended(await this.ok("POST", path, { prompt: "Go on.", ...body }, options), options);
  }

  /** The text of a new key. `roles` is one role or a list. The project is made on first use. */
  key(roles, project = "default") {
    return createKeyIn(this.world, { name: "test", roles: [roles].flat(), tenant: project });
  }

  /** Where its runs are worked on. */
  get workerUrl() {
    return this.process.workerUrl ?? this.url;
  }

  async subscribers() {
    return Number(/^paddock_subscribers\S* (\d+)/m.exec((await this.request("GET", "/metrics")).text)[1]);
  }

  stop(signal = "SIGTERM") {
    this.process.child.kill(signal);
    return this.process.finished;
  }
}

/** A server whose default model follows `script`. */
export async function serve(
  script,
  { files = {}, settings = {}, policy = undefined, git = false, env = {} } = {},
) {
  const world = new World(files, { policy, git });
  const model = await world.useModel(script);
  return { world, model, server: await Served.start(world, settings, { env }) };
}

/** The server-sent events of a response as they come, each `{ event, id, data }`. Leaving early hangs up. */
export async function* framesOf(response) {
  const parsed = [];
  const parser = createParser({ onEvent: (frame) => parsed.push(frame) });
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    parser.feed(text);
    for (const { event, id, data } of parsed.splice(0)) {
      yield { event, id, data: data === "[DONE]" ? data : JSON.parse(data) };
    }
  }
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** A step of a script that answers only once `open` is called. `reached` resolves when the model is asked. */
export function gated(step) {
  const [opened, reached] = [deferred(), deferred()];
  const answer = () => {
    reached.resolve();
    return opened.promise.then(() => step);
  };
  return Object.assign(answer, { open: opened.resolve, reached: reached.promise });
}

function deferred() {
  const made = {};
  made.promise = new Promise((resolve) => Object.assign(made, { resolve }));
  return made;
}

/** Waits until `read` gives what is expected. The time only catches a hang. */
export function eventually(read, expected) {
  return vi.waitFor(async () => expect(await read()).toEqual(expected), {
    timeout: 30_000 * PATIENCE,
    interval: 100,
  });
}
