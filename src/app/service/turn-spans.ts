import type { EventOf, Outcome, Usage } from "../../events/schema.ts";
import type { Fields } from "../../telemetry/fields.ts";
import type { Span, Tracer } from "../../telemetry/tracer.ts";
import { agentOf, type TurnObserver } from "./observers.ts";

/** The conventions' names for providers, where they are not Paddock's. */
const PROVIDER_NAMES = new Map([
  ["azure", "azure.ai.openai"],
  ["bedrock", "aws.bedrock"],
  ["google", "gcp.gemini"],
  ["vertex", "gcp.vertex_ai"],
  ["xai", "x_ai"],
]);

/** A turn as spans, by OpenTelemetry's GenAI conventions. They hold no text of the conversation. */
export function turnSpans(tracer: Tracer): TurnObserver {
  return ({ turn, caller, redactor }) => {
    const common = { "gen_ai.conversation.id": turn.session_id, "paddock.project": turn.tenant };
    const operation = (name: string, target: string, attributes: Fields, at = new Date()) => ({
      name: `${name} ${target}`,
      attributes: { "gen_ai.operation.name": name, ...common, ...attributes },
      at,
    });
    const about = {
      "gen_ai.agent.name": agentOf(turn),
      "paddock.turn.id": turn.id,
      "paddock.turn.origin": turn.origin,
      "paddock.key.id": caller.actor,
      "paddock.request.id": caller.requestId,
    };
    const start = operation("invoke_agent", agentOf(turn), about, new Date(turn.created_at));
    const root = tracer.start(start, caller.traceparent, redactor);
    const [chats, tools] = [new OpenCalls(), new OpenCalls()];
    return {
      see(event) {
        switch (event.type) {
          case "turn_accepted":
            return root.set({ "gen_ai.agent.version": event.revision?.toString() });
          case "turn_started":
            return root.set({ ...modelAttributes(event.model), "paddock.runtime": event.runtime });
          case "model_call": {
            // To count tokens is not to ask the model.
            if (event.purpose === "count") return;
            const attributes = chatAttributes(event);
            const chat = operation("chat", String(attributes["gen_ai.request.model"]), attributes);
            return chats.add(event.call_id, root.child({ ...chat, isClient: true }));
          }
          case "model_result":
            return chats.end(event.call_id, event.outcome, event.usage && usageAttributes(event.usage));
          case "tool_call":
            return tools.add(
              event.call_id,
              root.child(operation("execute_tool", event.name, toolAttributes(event))),
            );
          case "tool_result":
            return tools.end(event.call_id, event.outcome);
          case "result":
            return root.set(usageAttributes(event.usage));
        }
      },
      end(status) {
        for (const calls of [chats, tools]) calls.cancelAll();
        root.set({ "paddock.turn.status": status });
        root.end(status === "completed" || status === "waiting" ? undefined : status);
      },
    };
  };
}

/** A list, since a model may give two calls the same id. */
class OpenCalls {
  readonly #open: Array<{ id: string; span: Span }> = [];

  add(id: string, span: Span): void {
    this.#open.push({ id, span });
  }

  end(id: string, outcome: Outcome, attributes: Fields = {}): void {
    const index = this.#open.findIndex((call) => call.id === id);
    if (index === -1) return;
    for (const { span } of this.#open.splice(index, 1)) {
      span.set(attributes);
      span.end(outcome === "done" ? undefined : outcome);
    }
  }

  cancelAll(): void {
    for (const { span } of this.#open.splice(0)) span.end("cancelled");
  }
}

function modelAttributes(name: string | undefined): Fields {
  if (name === undefined) return {};
  const [provider = name, ...rest] = name.split("/");
  return {
    "gen_ai.provider.name": PROVIDER_NAMES.get(provider) ?? provider,
    "gen_ai.request.model": rest.join("/") || name,
  };
}

function chatAttributes({ model, purpose, decision }: EventOf<"model_call">): Fields {
  return { ...modelAttributes(model), "paddock.purpose": purpose, "paddock.verdict": decision.verdict };
}

function toolAttributes({ name, call_id, decision }: EventOf<"tool_call">): Fields {
  return {
    "gen_ai.tool.name": name,
    "gen_ai.tool.call.id": call_id,
    "gen_ai.tool.type": "function",
    "paddock.verdict": decision.verdict,
    "paddock.approval.id": decision.approval,
  };
}

function usageAttributes(usage: Usage): Fields {
  return {
    "gen_ai.usage.input_tokens": usage.input_tokens,
    "gen_ai.usage.output_tokens": usage.output_tokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
    "gen_ai.usage.cache_write.input_tokens": usage.cache_write_tokens,
    "paddock.cost_usd": usage.cost_usd ?? undefined,
    "paddock.usage.estimated": usage.estimated,
  };
}
