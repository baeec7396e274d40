import { addApprovals } from "./approvals.ts";
import { addAudit } from "./audit.ts";
import { addCluster, addMigrate } from "./cluster.ts";
import { addCode } from "./code.ts";
import { addCompletion } from "./completion.ts";
import { addDoctor } from "./doctor.ts";
import { addKeeping } from "./keeping.ts";
import { addKeys } from "./keys.ts";
import { addMcp } from "./mcp.ts";
import { addPlugins } from "./plugins.ts";
import { addPolicy } from "./policy.ts";
import { addProjects } from "./projects.ts";
import { addReview } from "./review.ts";
import { addSandbox } from "./sandbox.ts";
import { addSecrets } from "./secrets.ts";
import { addServe } from "./serve.ts";
import { addSessions } from "./sessions.ts";
import { addTemplates } from "./templates.ts";
import { addTriggers } from "./triggers.ts";
import { addChat, addExec, addOpen, addRun } from "./turns.ts";
import { addUsage } from "./usage.ts";
import { addWorkflow } from "./workflow.ts";

/** In the order of the help. */
export const DECLARATIONS = [
  addChat,
  addRun,
  addOpen,
  addReview,
  addExec,
  addSandbox,
  addCode,
  addWorkflow,
  addTriggers,
  addServe,
  addMcp,
  addKeys,
  addProjects,
  addSessions,
  addApprovals,
  addUsage,
  addPolicy,
  addPlugins,
  addTemplates,
  addAudit,
  addSecrets,
  addKeeping,
  addMigrate,
  addCluster,
  addDoctor,
  addCompletion,
];
