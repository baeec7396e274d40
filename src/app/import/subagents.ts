import { DEFAULT_AGENT } from "../../agents/agent.ts";
import { type AgentFile, agentSchema } from "../../agents/schema.ts";
import { plainName } from "../../base/config/fields.ts";
import { configStem } from "../../base/config/optional-file.ts";
import { EXPLORE } from "../children/explore.ts";
import { unconvertible } from "./ledger.ts";
import { LOCAL_AGENT, type Scope } from "./scope.ts";

/** Writes an agent file, and lets the default agent delegate to it. */
export function addSubagent(scope: Scope, given: string, definition: AgentFile): string | undefined {
  const name = given.trim().replace(/\s+/g, "-");
  if (!plainName.safeParse(name).success || configStem(name))
    throw unconvertible("Its name cannot be a file's.");
  if ([DEFAULT_AGENT, LOCAL_AGENT, EXPLORE].includes(name)) {
    throw unconvertible(`The name ${name} has a meaning of its own in Paddock.`);
  }
  const parent = scope.agent();
  const changed = scope.folder.draft(`agents/${name}`, agentSchema).set([], definition);
  const isFirst = parent.get(["agents"]) === undefined;
  const named = parent.append(["agents"], isFirst ? [EXPLORE, name] : [name]);
  return changed ?? named;
}
