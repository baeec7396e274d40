import type { Driver } from "../external/driver.ts";
import { AppServer } from "./app-server.ts";
import { Progress } from "./progress.ts";
import { configOf, launchOf } from "./settings.ts";
import { instructionsOf, openThread } from "./thread.ts";

const INITIALIZE = {
  clientInfo: { name: "paddock", version: "1" },
  capabilities: {
    // These repeat a command's output and the turn's diff, and would count as a flood.
    optOutNotificationMethods: ["item/commandExecution/outputDelta", "turn/diff/updated"],
  },
};

const BLIND = "Codex reads files only through its shell, which is not allowed here, so it cannot read any.";

/** Codex, through the JSON-RPC server that its editor extensions use. */
export const driver: Driver = {
  home: (setting) => ({ files: { "config.toml": configOf(setting) }, kept: ["sessions"] }),

  async run(turn) {
    if (!turn.permits("shell")) turn.warn(BLIND);
    const agent = turn.start(launchOf(turn, ["app-server"]));
    const server = new AppServer(agent);
    const progress = new Progress(server, turn);
    server.listen(progress);
    const [instructions] = await Promise.all([
      instructionsOf(turn),
      server.request("initialize", INITIALIZE),
    ]);
    agent.send({ method: "initialized" });

    const { id, name, resumed } = await openThread(server, turn, instructions);
    progress.threadId = id;
    const text = turn.prompt({ id: name, resumed });
    await server.request("turn/start", { threadId: id, input: [{ type: "text", text }] });
    const failure = await server.until(progress.ended);
    await agent.finish();
    if (failure) throw failure;
  },

  async open(stay) {
    // With no sandbox round it, Codex keeps its own questions about every command.
    const approvals = stay.workspace.sandboxed ? ["--ask-for-approval", "on-request"] : [];
    const developer_instructions = await instructionsOf(stay);
    return launchOf(stay, ["--no-daemon", ...approvals], { developer_instructions });
  },
};
