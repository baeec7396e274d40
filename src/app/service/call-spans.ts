import type { EventOf, Outcome, SessionEvent, Usage } from "../../events/schema.ts";
import type { Fields } from "../../telemetry/fields.ts";
import type { Span, SpanStart } from "../../telemetry/tracer.ts";

/** The conventions' names for providers, where they are not Paddock's. */
const PROVIDER_NAMES = new Map([
  ["azure", "azure.ai.openai"],
  ["bedrock", "aws.bedrock"],
  ["google", "gcp.gemini"],
  ["vertex", "gcp.vertex_ai"],
  ["xai", "x_ai"],
]);

/** By OpenTelemetry's GenAI conventions. No span holds text of the conversation. */
export function operation(name: string, target: string, attributes: Fields, at = new Date()): SpanStart {
  return { name: `${name} ${target}`, attributes: { "gen_ai.operation.name": name, ...attributes }, at };
}

/** The model calls and tool calls of one session or of several, as children of `root`. */
export function callSpans(root: Span, tenant: string | undefined) {
  const [chats, tools] = [new OpenCalls(), new OpenCalls()];
  const common = ({ session_id }: SessionEvent) => ({
    "gen_ai.conversation.id": session_id,
    "paddock.project": tenant,
  });
  return {
    see(event: SessionEvent) {
      switch (event.type) {
        case "model_call": {
          // To count tokens is not to ask the model.
          if (event.purpose === "count") return;
          const attributes = chatAttributes(event);
          const chat = operation("chat", String(attributes["gen_ai.request.model"]), {
            ...common(event),
            ...attributes,
          });
          return chats.add(event, root.child({ ...chat, isClient: true }));
        }
        case "model_result":
          return chats.end(event, event.outcome, event.usage && usageAttributes(event.usage));
        case "tool_call": {
          const attributes = { ...common(event), ...toolAttributes(event) };
          return tools.add(event, root.child(operation("execute_tool", event.name, attributes)));
        }
        case "tool_result":
          return tools.end(event, event.outcome);
      }
    },
    cancelAll(): void {
      for (const calls of [chats, tools]) calls.cancelAll();
    },
  };
}

interface CallKey {
  session_id: string;
  call_id: string;
}

/** A list, since a model may give two calls the same id. */
class OpenCalls {
  readonly #open: Array<CallKey & { span: Span }> = [];

  add({ session_id, call_id }: CallKey, span: Span): void {
    this.#open.push({ session_id, call_id, span });
  }

  end({ session_id, call_id }: CallKey, outcome: Outcome, attributes: Fields = {}): void {
    const index = this.#open.findIndex((call) => call.session_id === session_id && call.call_id === call_id);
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

export function modelAttributes(name: string | undefined): Fields {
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

export function usageAttributes(usage: Usage): Fields {
  return {
    "gen_ai.usage.input_tokens": usage.input_tokens,
    "gen_ai.usage.output_tokens": usage.output_tokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
    "gen_ai.usage.cache_write.input_tokens": usage.cache_write_tokens,
    "paddock.cost_usd": usage.cost_usd ?? undefined,
    "paddock.usage.estimated": usage.estimated,
  };
}
