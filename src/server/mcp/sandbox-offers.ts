import { promptText } from "../../app/api/fields.ts";
import { showSandbox } from "../../app/api/sandboxes.ts";
import { startAgentIn } from "../../app/sandboxes/agents.ts";
import { lifetime, sandboxRequest } from "../../app/sandboxes/requests.ts";
import { Sandboxes } from "../../app/sandboxes/sandboxes.ts";
import { templatesFor } from "../../app/sandboxes/templates.ts";
import { section } from "../../base/config/fields.ts";
import { withRemedy } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { publishedUrl } from "../../base/published.ts";
import { clipMiddle } from "../../base/wording.ts";
import { termsSchema } from "../../sessions/turn-terms.ts";
import { diffAsJson } from "../../workspace/review/diff-json.ts";
import { ADDS, DESTROYS, inSandbox, offer, READS, RUNS } from "./offer.ts";

export const SANDBOX_OFFERS = [
  offer({
    name: "create_sandbox",
    description:
      "Start a sandbox, in which the other tools work. Its changes to a workspace are only staged, for a person to apply. Name in `ports` any that a server inside will listen on.",
    hints: ADDS,
    schema: sandboxRequest,
    async run(request, { service, caller, admitWorkspace }) {
      if (request.workspace !== undefined) admitWorkspace?.(request.workspace);
      return showSandbox(await Sandboxes.of(service).create(caller, request));
    },
  }),
  offer({
    name: "list_sandboxes",
    description: "List the live sandboxes.",
    hints: READS,
    schema: section({}),
    run: async (_, { service, caller }) => ({
      sandboxes: Sandboxes.of(service).list(caller).map(showSandbox),
    }),
  }),
  inSandbox({
    name: "extend_sandbox",
    description: "Set how many seconds a sandbox lives, from now. This may also shorten its life.",
    hints: DESTROYS,
    fields: { ttl_seconds: lifetime },
    async run({ ttl_seconds }, live) {
      live.extend(ttl_seconds);
      return showSandbox(live);
    },
  }),
  inSandbox({
    name: "kill_sandbox",
    description: "End a sandbox and its processes. Only its changes to a workspace are kept, staged.",
    hints: DESTROYS,
    fields: {},
    async run(_, { id }, { service, caller }) {
      await Sandboxes.of(service).kill(caller, id);
      return `Sandbox ${id} has ended.`;
    },
  }),
  inSandbox({
    name: "list_ports",
    description: "List a sandbox's published ports, with their URLs on Paddock's machine.",
    hints: READS,
    fields: {},
    run: async (_, { parts }) => ({
      ports: parts.ports.map(({ port, hostPort }) => ({ port, url: publishedUrl(hostPort) })),
    }),
  }),
  offer({
    name: "list_templates",
    description: "List the templates that a sandbox can start from.",
    hints: READS,
    schema: section({}),
    run: async (_, { service, caller }) => ({ templates: await templatesFor(service, caller) }),
  }),
  inSandbox({
    name: "run_agent",
    description:
      "Have a coding agent do a task in a sandbox, and wait for its answer. This spends money on a model.",
    hints: RUNS,
    fields: { prompt: promptText, ...termsSchema.pick({ agent: true, runtime: true, model: true }).shape },
    async run(task, live, { service, caller, signal }) {
      const result = await startAgentIn(service, caller, live, task, signal);
      const { id, status, text, usage, error } = await result();
      if (error) throw new Problem("refused", `The agent ended as ${status}.`, withRemedy(error));
      return { id, status, text, usage };
    },
  }),
  inSandbox({
    name: "get_diff",
    description: "Show what has been changed in a sandbox's workspace so far.",
    hints: READS,
    fields: {},
    async run(_, { parts }) {
      const { files } = diffAsJson(await parts.staged.glance());
      const lines = files.flatMap(({ kind, path, hunks }) => [
        `${kind} ${path}`,
        ...hunks.map(({ text }) => text),
      ]);
      return (
        clipMiddle(parts.app.redactor.text(lines.join("\n")), LIMITS.toolOutputBytes) ||
        "Nothing has changed."
      );
    },
  }),
];
