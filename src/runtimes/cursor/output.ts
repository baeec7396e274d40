import * as z from "zod";
import type { AgentProcess } from "../external/agent-process.ts";
import type { Turn } from "../external/driver.ts";
import type { ReportedCall } from "../external/reported-call.ts";
import { readCall } from "./tools.ts";

const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("system"), subtype: z.string(), session_id: z.string().optional() }),
  z.object({ type: z.literal("thinking"), text: z.string().default("") }),
  z.object({
    type: z.literal("assistant"),
    message: z.object({ content: z.array(z.object({ text: z.string().default("") })) }),
    timestamp_ms: z.number().optional(),
    model_call_id: z.string().optional(),
  }),
  z.object({
    type: z.literal("tool_call"),
    subtype: z.string(),
    call_id: z.string(),
    tool_call: z.record(z.string(), z.unknown()),
  }),
  z.object({ type: z.literal("result"), is_error: z.boolean().optional(), result: z.string().optional() }),
]);
const KNOWN_TYPES: unknown[] = eventSchema.options.map(({ shape }) => shape.type.value);

type EventOf<Type> = Extract<z.infer<typeof eventSchema>, { type: Type }>;

/** Reads one turn of Cursor's `stream-json` output. */
export class Output {
  readonly #running = new Map<string, ReportedCall>();
  #hasStreamed = false;

  constructor(
    private readonly turn: Turn,
    private readonly agent: AgentProcess,
  ) {}

  async read(): Promise<void> {
    try {
      await this.#readToResult();
    } finally {
      const outcome = { ok: false, output: "Cursor did not say how the call ended." };
      await Promise.all([...this.#running].map(([id, call]) => this.turn.calls.observe(id, call, outcome)));
    }
  }

  async #readToResult(): Promise<void> {
    const { agent, turn } = this;
    for await (const raw of agent.messages()) {
      if (!KNOWN_TYPES.includes(raw.type)) continue;
      const event = eventSchema.safeParse(raw).data;
      if (!event) throw agent.fault(`sent a malformed message of the type "${raw.type}"`);
      // It has had its prompt, but only now names the conversation.
      if (event.type === "system" && event.subtype === "init")
        turn.prompt({ id: event.session_id, resumed: true });
      if (event.type === "thinking") turn.speech.add("reasoning", event.text);
      if (event.type === "assistant") this.#speak(event);
      if (event.type === "tool_call") await this.#record(event);
      if (event.type !== "result") continue;
      if (event.is_error) throw agent.failure(`reported an error: ${event.result ?? "it gave no reason"}`);
      return agent.finish();
    }
    throw await agent.earlyEnd();
  }

  /** What was streamed is repeated before each call, with a `model_call_id`, and at the end, with no time. */
  #speak({ message, timestamp_ms, model_call_id }: EventOf<"assistant">): void {
    const isDelta = timestamp_ms !== undefined && model_call_id === undefined;
    if (!isDelta && this.#hasStreamed) return;
    this.#hasStreamed = isDelta;
    for (const { text } of message.content) this.turn.speech.add("text", text);
  }

  async #record({ subtype, call_id, tool_call }: EventOf<"tool_call">): Promise<void> {
    const { call, outcome = { ok: true, output: "" } } = readCall(tool_call);
    if (subtype === "started") {
      this.turn.speech.end();
      this.#running.set(call_id, call);
    }
    if (subtype !== "completed") return;
    // A call that failed may come back without its arguments.
    const made = this.#running.get(call_id) ?? call;
    this.#running.delete(call_id);
    await this.turn.calls.observe(call_id, made, outcome);
  }
}
