// The built server, driven over HTTP, with a model that needs no script.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { json, text } from "node:stream/consumers";
import { cli } from "../../scripts/setup.mjs";
import { streamOf, toolCallReply, withServer } from "./model.mjs";
import { smallProject } from "./projects.mjs";
import { interruption } from "./run.mjs";
import { newPaddockUser } from "./user.mjs";

export const TOKEN = "bench-admin-token-0123456789abcdef";
const SILENCE_MS = 120_000;
const ANSWER = streamOf(
  Array.from({ length: 20 }, (_, index) => ({ content: `Word ${index}. ` })),
  "stop",
);

/** The model answers this prompt with a shell command first, and any other with text at once. */
export const WORK = "Work.";

/** A size, or with BENCH_SCALE=0.1 a tenth of it, for a quick look. Rows name the size that was used. */
export function scaled(size) {
  return Math.ceil(size * Number(process.env.BENCH_SCALE ?? 1));
}

/**
 * Gives `use` a server under the whole policy, and its model's URL. `beforeAnswer` can hold the model's text back, and `replyTo` can
 * give a reply of its own to a request's messages.
 */
export function withPaddockServer(bench, { settings = {}, beforeAnswer, replyTo }, use) {
  let calls = 0;
  const answer = async (incoming, response) => {
    const { messages } = await json(incoming);
    const works = messages.at(-1).content === WORK;
    if (!works) await beforeAnswer?.();
    const shell = { name: "shell", input: { command: "date +%N > notes.txt" } };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(replyTo?.(messages) ?? (works ? toolCallReply(shell, calls++) : ANSWER));
  };
  return withServer(answer, async (baseUrl) => {
    bench.project ??= smallProject(bench);
    const server = { workspaces: { app: { path: bench.project } }, ...settings };
    const env = { ...newPaddockUser(bench, { baseUrl }, { governed: true, server }), PADDOCK_TOKEN: TOKEN };
    const child = spawn(process.execPath, [cli, "serve", "--port", "0", "--json"], { cwd: env.HOME, env });
    let lastWords = "";
    child.stderr.on("data", (chunk) => {
      lastWords = (lastWords + chunk).slice(-600);
    });
    const ended = once(child, "exit");
    const died = ended.then(() => Promise.reject(new Error(`The server ended: ${lastWords}`)));
    const stop = () => child.kill("SIGTERM");
    interruption.addEventListener("abort", stop);
    try {
      const [line] = await Promise.race([once(child.stdout, "data"), died]);
      child.stdout.resume();
      return await Promise.race([use(new Client(JSON.parse(line).url, child.pid), baseUrl), died]);
    } finally {
      interruption.removeEventListener("abort", stop);
      stop();
      await ended;
    }
  });
}

export class Client {
  #agent = new Agent({ keepAlive: true, timeout: 2000 });

  constructor(url, pid, key = TOKEN) {
    this.key = key;
    this.url = url;
    this.pid = pid;
  }

  async call(method, path, body) {
    return json(await this.#send(method, path, body));
  }

  async newSession() {
    return (await this.call("POST", "/api/sessions", { workspace: "app" })).id;
  }

  startTurn(session, prompt) {
    return this.call("POST", `/api/sessions/${session}/turns`, { prompt });
  }

  /** Resolves once it is subscribed, to the session's events from its start. Leaving the loop hangs up. */
  async subscribe(session) {
    return eventsOf(await this.#send("GET", `/api/sessions/${session}/stream`));
  }

  /** Runs a turn that must complete. Gives the milliseconds from the request to the first event of each type. */
  async turn(session, prompt, events) {
    const startedAt = performance.now();
    const [times] = await Promise.all([timesOf(events, startedAt), this.startTurn(session, prompt)]);
    return times;
  }

  async #send(method, path, body) {
    const headers = { authorization: `Bearer ${this.key}`, "content-type": "application/json" };
    const outgoing = request(this.url + path, { method, headers, agent: this.#agent, timeout: SILENCE_MS });
    outgoing.on("timeout", () => outgoing.destroy(new Error(`${method} ${path} went silent.`)));
    const [response] = await once(outgoing.end(body && JSON.stringify(body)), "response");
    if (response.statusCode < 300) return response;
    throw new Error(`${method} ${path} gave ${response.statusCode}: ${await text(response)}`);
  }
}

async function timesOf(events, startedAt) {
  const times = {};
  while (times.result === undefined) {
    const { value: event, done } = await events.next();
    if (done) throw new Error("A stream ended before its turn did.");
    times[event.type] ??= performance.now() - startedAt;
    requireSuccess(event);
  }
  return times;
}

export function requireSuccess(event) {
  const hasFailed =
    event.type === "result"
      ? event.status !== "completed"
      : event.type === "tool_result" && event.outcome !== "done";
  if (hasFailed) throw new Error(`A turn went wrong: ${JSON.stringify(event)}`);
}

async function* eventsOf(response) {
  let rest = "";
  for await (const chunk of response.setEncoding("utf8")) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
  }
}
