import { APPROVAL_OPERATIONS } from "./approvals.ts";
import { CHANGE_OPERATIONS } from "./changes.ts";
import { DEFINITION_OPERATIONS } from "./definitions.ts";
import { FILE_OPERATIONS } from "./files.ts";
import { FRAME_OPERATIONS } from "./frames.ts";
import { KEY_OPERATIONS } from "./keys.ts";
import { PROJECT_OPERATIONS } from "./project.ts";
import { PROPOSAL_OPERATIONS } from "./proposals.ts";
import { REPORT_OPERATIONS } from "./reports.ts";
import { RULE_OPERATIONS } from "./rules.ts";
import { RUN_OPERATIONS } from "./runs.ts";
import { SANDBOX_FILE_OPERATIONS } from "./sandbox-files.ts";
import { SANDBOX_PROCESS_OPERATIONS } from "./sandbox-processes.ts";
import { SANDBOX_OPERATIONS } from "./sandboxes.ts";
import { SESSION_OPERATIONS } from "./sessions.ts";
import { TEAM_OPERATIONS } from "./team.ts";
import { TRIGGER_OPERATIONS } from "./triggers.ts";
import { TURN_OPERATIONS } from "./turns.ts";
import { WORKFLOW_OPERATIONS } from "./workflows.ts";
import { WORKSPACE_OPERATIONS } from "./workspaces.ts";

/** Paddock's own API. */
export const OPERATIONS = {
  ...SESSION_OPERATIONS,
  ...TURN_OPERATIONS,
  ...APPROVAL_OPERATIONS,
  ...FRAME_OPERATIONS,
  ...TRIGGER_OPERATIONS,
  ...KEY_OPERATIONS,
  ...TEAM_OPERATIONS,
  ...PROJECT_OPERATIONS,
  ...RULE_OPERATIONS,
  ...REPORT_OPERATIONS,
  ...CHANGE_OPERATIONS,
  ...PROPOSAL_OPERATIONS,
  ...WORKSPACE_OPERATIONS,
  ...FILE_OPERATIONS,
  ...DEFINITION_OPERATIONS,
  ...WORKFLOW_OPERATIONS,
  ...RUN_OPERATIONS,
  ...SANDBOX_OPERATIONS,
  ...SANDBOX_PROCESS_OPERATIONS,
  ...SANDBOX_FILE_OPERATIONS,
};
