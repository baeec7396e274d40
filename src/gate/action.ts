/** One effect. The decision, the log entry and the execution all come from this same object. */
export type Action = ModelAction | ToolAction;

export interface ModelAction {
  readonly kind: "model";
  readonly callId: string;
  readonly model: string;
  readonly purpose: "step" | "compaction";
}

export interface ToolAction<Input = unknown> {
  readonly kind: "tool";
  readonly callId: string;
  readonly name: string;
  /** `reads` may run side by side; `edits` exists only to change files; `runs` may do anything. */
  readonly effect: "reads" | "edits" | "runs";
  readonly input: Input;
  readonly summary: string;
  /** The file that the call names, if it names one. */
  readonly path?: string;
}
