import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { childrenOf } from "../../src/base/processes.ts";
import { runs, says } from "./scripted-model.ts";
import { Served } from "./server.ts";
import { World } from "./world.ts";

/** Runs the latest prompt as a command, and answers with what that printed. */
function obey({ body }) {
  const last = body.messages.at(-1);
  return last.role === "tool" ? says(last.content) : runs(last.content);
}

/** A server whose model obeys every prompt. */
export async function serveShell({ files = {}, settings = {}, before = undefined, ...options } = {}) {
  const world = new World(files, options);
  const model = await world.useModel(new Proxy({}, { get: () => obey }));
  before?.(world);
  return { world, model, server: await Served.start(world, settings) };
}

/** A session in the workspace `app`. Each of its turns also leaves a line in its sandbox's `/tmp`. */
export class Shell {
  constructor(server) {
    this.server = server;
  }

  /** `age` is how many turns have run a command in this sandbox, so 1 for a cold one. */
  async run(command = "true", terms = {}) {
    const prompt = `echo >> /tmp/turns; echo "age $(wc -l < /tmp/turns)"; (${command}) 2>&1; echo end`;
    const turn = this.id
      ? await this.server.next({ session_id: this.id }, { prompt, ...terms })
      : await this.server.run({ prompt, workspace: "app", ...terms });
    this.id = turn.session_id;
    const [, age, output] = /age (\d+)\n(.*?)\n?end/s.exec(turn.text ?? "") ?? [];
    return { age: Number(age), output, status: turn.status };
  }

  call(method, action = "") {
    const body = method === "POST" ? {} : undefined;
    return this.server.request(method, `/api/sessions/${this.id}${action}`, { body });
  }
}

function descendantsOf(pid) {
  return childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child.pid)]);
}

/** Every process that the server has started, as the host sees it. */
export function processesOf(server) {
  return descendantsOf(server.process.child.pid);
}

export function guestsOf(server) {
  const isGuest = ({ pid }) => readFileSync(`/proc/${pid}/comm`, "utf8") === "paddock-guest\n";
  return processesOf(server).filter(isGuest);
}

/** The ids of the sessions that have a layer on the disk. */
export function layersIn(world) {
  const folders = (path) => readdirSync(path).map((name) => join(path, name));
  const named = (name) => (folder) => folders(folder).filter((path) => path.endsWith(`/${name}`));
  const stages = folders(join(world.home, "projects")).flatMap(named("stages")).flatMap(folders);
  return stages.flatMap(named("turn")).map((path) => path.split("/").at(-2));
}
