// The package's public surface.
export { type ErrorCode, PaddockError } from "./error.ts";
export type {
  Agent,
  AgentDefinition,
  Approval,
  Frame,
  FrameNode,
  Graph,
  GraphNode,
  Question,
  RunStatus,
  RunStep,
  RunSummary,
  Session,
  SessionEvent,
  StepDetail,
  StepOutput,
  TurnRecord,
  Usage,
  Workflow,
} from "./generated/shapes.ts";
export type { List } from "./list.ts";
export { type ConnectOptions, type OpenOptions, Paddock } from "./paddock.ts";
export type { Validation } from "./resources/agents.ts";
export type {
  Applied,
  ApplyOptions,
  Branch,
  BranchOptions,
  Diff,
  Discarded,
  DiscardOptions,
  PullRequest,
  PullRequestOptions,
} from "./resources/changes.ts";
export type { FileEntry } from "./resources/files.ts";
export type { Key } from "./resources/keys.ts";
export type { AuditEntry, UsageReport } from "./resources/reports.ts";
export type { SandboxInfo, SandboxOptions } from "./resources/sandboxes.ts";
export type { SessionOptions } from "./resources/sessions.ts";
export type { Anchor, Person } from "./resources/team.ts";
export type { Trigger } from "./resources/triggers.ts";
export type { StartOptions, WorkflowRun, WorkflowRunOptions } from "./resources/workflows.ts";
export type { Workspace } from "./resources/workspaces.ts";
export type { RunResult, WaitOptions } from "./run/wait.ts";
export type { SandboxEntry } from "./sandbox/files.ts";
export type { ExecResult, Process } from "./sandbox/process.ts";
export type { AgentOptions, CodeLanguage, ExecOptions, Sandbox } from "./sandbox/sandbox.ts";
export type { TurnResult } from "./turn/follow.ts";
export type { Answer, FollowOptions, FrameReply, Progress, RunOptions, SendOptions } from "./turn/options.ts";
export type { Turn } from "./turn/turn.ts";
