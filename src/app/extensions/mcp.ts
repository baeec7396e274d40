import { type McpServerDefinition, workspaceOf } from "../../agents/mcp-servers.ts";
import { LIMITS } from "../../base/limits.ts";
import { sha256 } from "../../base/sha256.ts";
import { count, shellWord } from "../../base/wording.ts";
import type { Extension, ExtensionContext, Started } from "../../sessions/extension.ts";
import { HttpLink } from "../../tools/mcp/http-link.ts";
import { type CurrentRequest, Fault, type Link } from "../../tools/mcp/link.ts";
import { matchesAny } from "../../tools/mcp/names.ts";
import { briefingOf, toolsOf } from "../../tools/mcp/offer.ts";
import { McpServer } from "../../tools/mcp/server.ts";
import { StdioLink } from "../../tools/mcp/stdio-link.ts";
import type { Tool } from "../../tools/tool.ts";
import { scriptVariables } from "../secrets/variables.ts";
import { planEndpoint } from "./endpoint.ts";
import { hookedToolsOf } from "./hooked-tools.ts";
import { effectOf, reachesOut } from "./mcp-effects.ts";
import type { Planning } from "./plan.ts";
import { writtenSecrets } from "./written-secrets.ts";

interface Way {
  target: string;
  /** With other credentials it may offer other tools. */
  credentials: unknown;
  makeLink(context: ExtensionContext, current: CurrentRequest): Promise<Link>;
}

interface Planned extends Way {
  name: string;
  definition: McpServerDefinition;
}

export async function planMcp(planning: Planning): Promise<Extension> {
  const planned: Planned[] = [];
  for (const [name, definition] of Object.entries(planning.agent.definition.mcp_servers ?? {})) {
    if (!isOfUse(planning, definition)) continue;
    const { url, command = [] } = definition;
    const way = url
      ? remote(planning, name, { ...definition, url })
      : await local(planning, name, definition, command);
    planned.push({ name, definition, ...way });
  }
  return {
    sharesWorkspace: planned.some(
      ({ definition }) => definition.command && workspaceOf(definition) !== "none",
    ),
    start: (context) => start(planning, planned, context),
  };
}

/** A read-only turn starts no server of which it could call nothing. */
function isOfUse({ mode, prepared }: Planning, definition: McpServerDefinition): boolean {
  if (definition.tools?.length === 0) return false;
  if (mode !== "read_only" || definition.read_only_tools?.length) return true;
  return !reachesOut(definition) && prepared.backend.strength !== "none";
}

function remote(planning: Planning, name: string, definition: McpServerDefinition & { url: string }): Way {
  const endpoint = planEndpoint(planning, `The MCP server ${name}`, definition);
  return {
    target: definition.url,
    credentials: endpoint.credential?.value.reveal(),
    makeLink: async ({ network }, current) =>
      new HttpLink({ network, endpoint, destination: endpoint.destination, current }),
  };
}

async function local(
  { app }: Planning,
  name: string,
  definition: McpServerDefinition,
  command: string[],
): Promise<Way> {
  const own = definition.env ?? {};
  const env = await scriptVariables(app, own, definition.secrets ?? []);
  for (const { secret } of writtenSecrets(definition)) app.redactor.addGiven(secret);
  const access = workspaceOf(definition);
  // Another agent's server of this name must not leave code in the cache that this one runs from.
  const identity = sha256(JSON.stringify([name, command, own, definition.secrets, access]));
  return {
    target: command.map(shellWord).join(" "),
    credentials: env,
    async makeLink({ openAnnex, workspace, log, setup }, current) {
      if (setup.session.audit.refusal)
        throw new Fault("may not run unrecorded, and the audit trail has failed");
      const annex = await openAnnex({
        name: `mcp ${identity}`,
        workspace: access,
        env,
        attached: "pipe",
        avoidsProjectPrograms: reachesOut(definition),
      });
      const root = access === "none" ? undefined : workspace.path;
      return new StdioLink({ annex, command, root, redactor: log.redactor, current });
    },
  };
}

interface Opened {
  name: string;
  tools: Tool[];
  instructions: string | undefined;
}

async function start(planning: Planning, planned: Planned[], context: ExtensionContext): Promise<Started> {
  const { app, project } = planning;
  const { log, signal, policy, workspace, setup } = context;
  const rules = policy.layers.map(({ rules, standing }) => [rules, standing]);
  const setting = [
    app.host.home,
    setup.session.audit.tenant,
    project.root,
    workspace.sandboxed,
    workspace.mode,
    rules,
  ];
  const servers: McpServer[] = [];
  const close = async () => void (await Promise.allSettled(servers.map((server) => server.close())));

  const open = async ({ name, definition, target, credentials, makeLink }: Planned): Promise<Opened> => {
    const server = new McpServer({
      name,
      definition,
      target,
      key: sha256(JSON.stringify([setting, name, definition, credentials])),
      log,
      signal,
      transcripts: app.transcripts,
      makeLink: (current) => makeLink(context, current),
    });
    servers.push(server);
    const listing = await server.listing();
    const isReadOnly = (tool: string) => matchesAny(definition.read_only_tools ?? [], tool);
    const source = { name, effectOf: (tool: string) => effectOf(definition, policy, isReadOnly(tool)) };
    const tools = listing
      ? toolsOf(server, source, listing, { policy, log, hooked: hookedToolsOf(planning) })
      : [];
    return { name, tools, instructions: listing?.instructions };
  };

  const opened = await Promise.all(planned.map(open)).catch(async (error) => {
    await close();
    throw error;
  });
  return { ...kitOf(opened, context), close };
}

/** A tool that could never be allowed takes no room. It stays, so that a call of it is denied by its rule. */
function kitOf(opened: readonly Opened[], { gate, log }: ExtensionContext): Started {
  const kept: Tool[] = [];
  const inUse: Opened[] = [];
  let room: number = LIMITS.mcpTools;
  for (const server of opened) {
    const permitted = server.tools.filter(({ name, effect }) => gate.permits(name, effect));
    const beyond = permitted.splice(room);
    room -= permitted.length;
    kept.push(...server.tools.filter((tool) => !beyond.includes(tool)));
    if (permitted.length > 0) inUse.push(server);
    if (beyond.length === 0) continue;
    const why = `since an agent's servers may offer ${LIMITS.mcpTools} in all. Choose some under tools`;
    log.warn(`The MCP server ${server.name} has ${count(beyond.length, "tool")} left out, ${why}.`);
  }
  return { tools: kept, briefing: inUse.length > 0 ? briefingOf(inUse) : undefined };
}
