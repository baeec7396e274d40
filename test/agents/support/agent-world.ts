import { execFileSync } from "node:child_process";
import { mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { RUNTIMES } from "../../../src/runtimes/catalogue.ts";
import { useProvider } from "../../support/scripted-provider.ts";
import { asOrdinaryUser, IS_ROOT } from "../../support/users.ts";
import { World, writeFiles } from "../../support/world.ts";
import { agentsFolder, modulesOf } from "./installed.ts";

// A subject is one way to run an agent, with that agent's own tools:
//   name, api, model        its name in titles, and the provider that it is given
//   agent                   its agent file
//   instructionsFile        the project file that its users write their instructions in
//   shell(command), write(path, content), edit(path, from, to), read(path)
//                           the steps in which a model does these. Paths are absolute
//   mcp(server, tool, input), plan(text)   the same for an MCP server's tool, and for beginning a task of its list
//   traps(command)          project files that would have it run the command as it starts, or skip its questions

/** A world in which the real agents are installed, and the default agent is the subject. */
export class AgentWorld extends World {
  constructor(subject, files = {}, { agent = {}, ...options } = {}) {
    super(files, options);
    this.subject = subject;
    this.env.PATH = `${agentsFolder()}:${this.env.PATH}`;
    this.setAgent(agent);
  }

  setAgent(more) {
    writeFiles(this.home, { "agents/default.yaml": JSON.stringify({ ...this.subject.agent, ...more }) });
  }

  /** That user gets a copy of the agent only if it is installed where root alone can look, since it is large. */
  asOrdinaryUser() {
    if (!IS_ROOT) return;
    let modules = modulesOf(RUNTIMES[this.subject.agent.runtime].program);
    if (!isOpenToAll(modules)) {
      const folder = join(this.base, "agent");
      mkdirSync(folder);
      execFileSync("cp", ["-a", modules, folder]);
      modules = join(folder, "node_modules");
    }
    asOrdinaryUser(this);
    this.env.PATH += `:${modules}/.bin`;
  }

  /** Makes a subject an agent of that name, with a provider of its own. */
  async addAgent(name, subject, script) {
    const { providers, models } = this.config;
    const provider = await useProvider(this, subject, script.flat());
    const model = `${name}/${subject.model}`;
    this.configure({
      model: undefined,
      providers: { ...providers, [name]: this.config.providers.fake },
      models: { ...models, [model]: this.config.models[`fake/${subject.model}`] },
    });
    writeFiles(this.home, { [`agents/${name}.yaml`]: JSON.stringify({ ...subject.agent, model }) });
    return provider;
  }

  /** Adds steps to the provider's script. Lists among them are flattened. */
  async script(...steps) {
    this.provider ??= await useProvider(this, this.subject, []);
    this.provider.script.push(...steps.flat());
    return this.provider;
  }
}

function isOpenToAll(folder) {
  return (statSync(folder).mode & 0o5) === 0o5 && (folder === "/" || isOpenToAll(dirname(folder)));
}

export const says = (text) => ({ text });
export const uses = (name, input) => ({ call: { name, input } });
