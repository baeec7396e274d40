import { isAbsolute } from "node:path";
import { Revisions } from "../../store/revisions.ts";
import type { Workflow } from "./types.ts";

/** Only what its author set, and where. It has been through `parseWorkflow`. */
export interface WorkflowContent extends Pick<Workflow, "definition" | "lines"> {
  /** As it was written, if it came as text. */
  yaml?: string;
  workspace?: string;
}

export const workflowRevisions = new Revisions("workflows", (stored) => stored as WorkflowContent);

export function placeOfStored(name: string): string {
  return `workflow ${name}`;
}

/** It has standing, and the server judges what it asks for against its project's allowance. */
export function storedWorkflow(name: string, { definition, lines }: WorkflowContent): Workflow {
  return { name, file: placeOfStored(name), standing: true, definition, lines };
}

export function isStored({ file }: Workflow): boolean {
  return !isAbsolute(file);
}
