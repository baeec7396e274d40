import * as z from "zod";
import { plainName, positiveInteger, seconds, section } from "../../base/config/fields.ts";
import { LIMITS } from "../../base/limits.ts";
import { Secret } from "../../base/secret.ts";
import { signingKeyOf } from "../../base/standard-webhooks.ts";
import { urlProblem } from "../../base/urls.ts";
import { collectorUrl } from "../../telemetry/collector.ts";
import { LOG_LEVELS } from "../../telemetry/log-levels.ts";
import { BUCKET_SETTINGS } from "./bucket-settings.ts";
import { ENGINE_SETTINGS } from "./engine-settings.ts";
import { EVERY_WORKLOAD, isInFile, setting } from "./setting.ts";

const days = positiveInteger.max(LIMITS.retentionDays);

const hostFolder = section({
  path: z.string().min(1).describe("Absolute, or from ~/."),
  projects: z
    .array(plainName)
    .optional()
    .describe("The projects that may use it. By default only `default`."),
});

/** Spelt as browsers send it, since any other spelling would never match. */
const origin = z.string().refine((text) => {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url?.host && !text.includes("*") && text === `${url.protocol}//${url.host}`;
}, "must be an origin such as https://app.example.com, in lower case, with no path, final slash or *");

/** The console and the API are at the root of their origin. */
export const serverUrl = z
  .string()
  .refine(
    (text) => urlProblem(text) === undefined && new URL(text).href === `${new URL(text).origin}/`,
    "must be an http or https URL with no path, such as https://paddock.example.com",
  );

const webhookUrl = z
  .string()
  .trim()
  .refine((text) => urlProblem(text) === undefined, { error: ({ input }) => urlProblem(String(input)) });

const signingSecret = z
  .string()
  .trim()
  .refine((text) => signingKeyOf(new Secret(text)), "must be whsec_ and then base64");

/** A key that machines share. It is checked where it is used, since the command line needs it too. */
const sharedKey = {
  schema: z.string().optional(),
  fallback: undefined,
  isSecret: true,
  isNeededByCluster: true,
} as const;

/** Every setting of the server, declared once. Each is `server.NAME` in `config.yaml`, or `PADDOCK_NAME`. */
export const SETTINGS = {
  token: setting({
    schema: z.string().optional(),
    fallback: undefined,
    description: "The first admin key, in the project `default`. Without it, one is made and shown once.",
    isSecret: true,
    workloads: ["server"],
    isNeededByCluster: true,
  }),
  audit_key: setting({
    ...sharedKey,
    description:
      "Signs the audit trail: 32 bytes in base64 or hex. On PostgreSQL every process needs the same. By default the home's.",
  }),
  master_key: setting({
    ...sharedKey,
    description:
      "Seals the vault: 32 bytes in base64 or hex. On PostgreSQL every process needs the same. By default the home's.",
  }),
  home: setting({
    schema: z.string().optional(),
    fallback: undefined,
    description: "The folder of `config.yaml` and of this machine's state. By default `~/.paddock`.",
    isVariableOnly: true,
    workloads: EVERY_WORKLOAD,
  }),
  host: setting({
    schema: z.string().min(1),
    fallback: "127.0.0.1",
    description: "The address to listen on.",
  }),
  port: setting({
    schema: z.number().int().min(0).max(65_535),
    fallback: 7420,
    description: "The port to listen on. 0 takes a free one.",
    workloads: ["server"],
  }),
  public_url: setting({
    schema: serverUrl.optional(),
    fallback: undefined,
    description:
      "Where people reach the server, for links to the console. By default the address that it listens on.",
  }),
  workspaces: setting({
    schema: z.record(plainName, hostFolder),
    fallback: {},
    description: "Host folders that requests may name, as `NAME: { path, projects }`.",
  }),
  mcp_timeout_seconds: setting({
    schema: seconds.max(LIMITS.sandboxSeconds),
    fallback: 120,
    description: "How long a command that comes over MCP may run, unless its call says.",
    workloads: ["server"],
  }),
  max_sandboxes: setting({
    schema: positiveInteger,
    fallback: 256,
    description: "Sandboxes that one project may have at once.",
  }),
  lock_definitions: setting({
    schema: z.boolean(),
    fallback: false,
    description: "No key may write or remove a definition.",
  }),
  lock_commands: setting({
    schema: z.boolean(),
    fallback: false,
    description:
      "No stored definition may have `command`, `extra_args`, `env`, `hooks` or an MCP server's `command`, and no stored workflow a command.",
  }),
  max_turns: setting({ schema: positiveInteger, fallback: 64, description: "Turns that run at once." }),
  max_queued: setting({
    schema: z.number().int().min(0),
    fallback: 256,
    description: "Turns of one project that may wait for a slot. More get 429.",
  }),
  max_runs: setting({
    schema: positiveInteger,
    fallback: 16,
    description: "Workflow runs that are worked on at once. One that only waits does not count.",
  }),
  max_queued_runs: setting({
    schema: positiveInteger,
    fallback: 1000,
    description: "Runs of one project that may wait to begin. More get 429.",
  }),
  warm_sandboxes: setting({
    schema: z.number().int().min(0),
    fallback: 64,
    description:
      "Idle sessions whose sandbox is kept for their next turn. The least recently used goes first.",
  }),
  warm_seconds: setting({
    schema: seconds,
    fallback: 300,
    description: "How long an idle session's sandbox is kept.",
  }),
  max_subscribers: setting({
    schema: positiveInteger,
    fallback: 2000,
    description: "Requests of one project that may stream or wait at once. More get 429.",
    workloads: ["server"],
  }),
  requests_per_minute: setting({
    schema: positiveInteger,
    fallback: 30_000,
    description: "Requests of one project, unless its allowance says otherwise. More get 429.",
  }),
  cors_origins: setting({
    schema: z.array(origin),
    fallback: [],
    description: "The origins whose pages may call the server from a browser.",
    workloads: ["server"],
  }),
  approval_webhook_url: setting({
    schema: webhookUrl.optional(),
    fallback: undefined,
    description: "Where each new question is announced, with its link. By default nowhere.",
    isSecret: true,
  }),
  approval_webhook_format: setting({
    schema: z.enum(["json", "slack"]),
    fallback: "json",
    description: "What that webhook is sent: json, or slack for an incoming webhook of Slack's.",
  }),
  approval_webhook_secret: setting({
    schema: signingSecret.optional(),
    fallback: undefined,
    description:
      "The secret, `whsec_` and then base64, that signs each announcement as Standard Webhooks says.",
    isSecret: true,
  }),
  approval_webhook_projects: setting({
    schema: z.array(plainName).min(1),
    fallback: ["default"],
    description: "The projects whose questions are announced.",
  }),
  keep_alive_seconds: setting({
    schema: seconds,
    fallback: 15,
    description: "How often a quiet stream gets a comment, and its key is checked again.",
    workloads: ["server"],
  }),
  drain_seconds: setting({
    schema: seconds,
    fallback: 25,
    description: "How long turns may go on after SIGTERM, before they are interrupted.",
  }),
  ...ENGINE_SETTINGS,
  log_level: setting({
    schema: z.enum(LOG_LEVELS),
    fallback: "info",
    description: "The least that is logged: debug, info, warn, error or silent.",
  }),
  metrics_project: setting({
    schema: plainName.optional(),
    fallback: undefined,
    description: "The project whose keys get every project's series from `/metrics`, and the process's.",
  }),
  otlp_endpoint: setting({
    schema: collectorUrl.optional(),
    fallback: undefined,
    description: "The base URL of an OTLP/HTTP collector for spans. It beats `OTEL_EXPORTER_OTLP_ENDPOINT`.",
  }),
  retention_days: setting({
    schema: days.optional(),
    fallback: undefined,
    description: "Sessions that have been idle for longer are removed. By default all are kept.",
  }),
  audit_retention_days: setting({
    schema: days.optional(),
    fallback: undefined,
    description: "Older entries of the audit trail are removed. By default all are kept.",
  }),
  ...BUCKET_SETTINGS,
  database_url: setting({
    schema: z.string().optional(),
    fallback: undefined,
    description:
      "A PostgreSQL database to use as the store, for every command: `postgres://USER:PASSWORD@HOST:PORT/DATABASE`. By default a file in the home.",
    isSecret: true,
    workloads: EVERY_WORKLOAD,
    isNeededByCluster: true,
  }),
};

export type SettingName = keyof typeof SETTINGS;
export type Settings = { [Name in SettingName]: (typeof SETTINGS)[Name]["fallback"] };

export function variableOf(name: string): string {
  return `PADDOCK_${name.toUpperCase()}`;
}

const inFile = Object.entries(SETTINGS).filter(([, declared]) => isInFile(declared));

/** The `server` section of `config.yaml`. */
export const settingsSection = section(
  Object.fromEntries(
    inFile.map(([name, { schema, description }]) => [name, schema.optional().describe(description)]),
  ),
  (key) => (Object.hasOwn(SETTINGS, key) ? `Set the variable ${variableOf(key)} instead.` : undefined),
) as z.ZodType<Partial<Settings>>;
