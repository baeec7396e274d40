import { count, listSome } from "../../src/base/wording.ts";
import { COMPACTED } from "../../src/display/labels.ts";
import type { SessionEvent } from "../../src/sdk/generated/shapes.ts";
import type { Tone } from "../parts/states.tsx";

export interface Note {
  tone: Tone;
  text: string;
}

/** The line for an event that is neither speech nor a call, if a person should hear of it. */
export function noteOn(event: SessionEvent): Note | undefined {
  switch (event.type) {
    case "notice":
      return { tone: event.level === "warning" ? "warning" : "neutral", text: event.message };
    case "connection":
    case "model_call": {
      const { decision } = event;
      if (decision.verdict === "allow") return undefined;
      const what = event.type === "connection" ? "Connection" : "Model call";
      return { tone: "warning", text: `${what} denied: ${decision.reason} (${decision.source}).` };
    }
    case "hook_result":
      if (event.outcome === "done" || event.outcome === "cancelled") return undefined;
      return { tone: "warning", text: `The ${event.moment} hook ${event.summary}` };
    case "mcp_server":
      if (event.state !== "failed") return undefined;
      return { tone: "warning", text: `The MCP server ${event.name} failed. ${event.error ?? ""}` };
    case "compaction":
      return { tone: "neutral", text: COMPACTED };
    case "applied":
      return { tone: "good", text: `Applied ${files(event.paths)}` };
    case "branched":
      return { tone: "good", text: `Put ${files(event.paths)} on the branch ${event.branch}` };
    case "pushed":
      return { tone: "neutral", text: `Pushed ${event.branch} to ${event.repository}` };
    case "pull_request_opened":
      return { tone: "good", text: `Opened ${event.url}` };
    case "undone":
      return { tone: "neutral", text: `Took back the apply of ${files(event.paths)}` };
    case "discarded":
      return { tone: "neutral", text: `Discarded ${files(event.paths)}` };
    default:
      return undefined;
  }
}

function files(paths: readonly string[]): string {
  return `${count(paths.length, "file")}: ${listSome(paths)}`;
}
