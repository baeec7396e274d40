import { LIMITS } from "../../../base/limits.ts";
import { type Tool, toolContext } from "../../../tools/tool.ts";
import { Toolbox } from "../../../tools/toolbox.ts";
import { toolNamed } from "../../../tools/tools.ts";
import type { Effect } from "../../../workflows/interpreter/engine.ts";
import { completed } from "../../../workflows/interpreter/outcome.ts";
import { type Call, failureOfCall } from "./call.ts";

function onlyReads(tool: Tool | undefined): boolean {
  return tool?.effect === "reads" || tool?.effect === "connects";
}

export function toolCall({ name, input }: Extract<Effect, { type: "tool" }>): Call {
  return {
    onlyReads: onlyReads(toolNamed(name)),
    async perform({ context, identity: { callId, heldIn }, lend }) {
      const call = {
        type: "tool_call",
        call_id: callId,
        name,
        arguments: JSON.stringify(input),
        heldIn,
      } as const;
      const result = await new Toolbox(context.gate).runLazily(call, (use) =>
        lend((sandbox) => use(toolContext({ ...context, sandbox }, LIMITS.toolOutputBytes))),
      );
      if (!result) return undefined;
      return result.outcome === "done" ? completed(result.output) : failureOfCall(result);
    },
  };
}
