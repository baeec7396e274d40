import { type Fields, fieldsOf } from "../../models/fields.ts";
import type { Protocol } from "../../models/protocols.ts";
import { typeOf } from "./type-of.ts";

/** The agent describes these in full. */
const DESCRIBED = /^(function|custom|namespace)$/;
/** The provider describes these, and the agent runs them. */
const BUILT_IN =
  /^((bash|text_editor|computer|computer_toolset|memory)_\d{8}|local_shell|apply_patch|computer(_use_preview)?)$/;
/** These call a second model, which no rule has judged and no reservation covers. */
const BARRED = /^(advisor|image_generation)/;

export type ToolKind = "described" | "built_in" | "provider" | "barred";

export function typeOfTool(protocol: Protocol, tool: Fields): string {
  const type = typeOf(tool);
  if (type === tool.type) return type;
  // Gemini's tools are objects with one key, such as `google_search`.
  return protocol === "messages" && "name" in tool ? "custom" : (Object.keys(tool)[0] ?? "unknown");
}

/** Whatever is not known to run in the sandbox is taken to run at the provider. */
export function kindOfTool(protocol: Protocol, tool: Fields): ToolKind {
  const type = typeOfTool(protocol, tool);
  if (DESCRIBED.test(type)) return "described";
  const isLocalShell = type === "shell" && (fieldsOf(tool.environment).type ?? "local") === "local";
  const isLocalSearch = type === "tool_search" && tool.execution === "client";
  if (BUILT_IN.test(type) || isLocalShell || isLocalSearch) return "built_in";
  return BARRED.test(type) ? "barred" : "provider";
}
