import { Problem } from "../base/problem.ts";

export const ROLES = ["viewer", "runner", "approver", "editor", "gateway", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** What a route can ask for, and the roles besides `admin` that have it. */
const PERMISSIONS = {
  /** What a client must know of its own key and of the server. */
  identify: { roles: ["viewer", "runner", "approver", "editor", "gateway"], what: "ask about itself" },
  /** Lists of sessions, definitions, usage, the audit trail. */
  read: { roles: ["viewer"], what: "read this" },
  /** One session and its events, by id, without which no client could run a turn or judge a call. */
  follow: { roles: ["viewer", "runner", "approver"], what: "follow a session" },
  /** What an editor must see in order to edit or apply. */
  review: { roles: ["viewer", "editor"], what: "read this" },
  run: { roles: ["runner"], what: "start or stop turns" },
  /** A runner's only for a session that its key made. */
  remove: { roles: ["runner", "editor"], what: "remove sessions" },
  /** The list gives away the ids of other keys' sessions. */
  oversee: { roles: ["viewer", "approver"], what: "list approvals without a session_id" },
  approve: { roles: ["approver"], what: "answer approvals" },
  /** For a route that takes both prompts and answers. Each is then checked for itself. */
  converse: { roles: ["runner", "approver"], what: "start turns or answer approvals" },
  sandbox: { roles: ["runner"], what: "use sandboxes" },
  publish: { roles: [], what: "publish a sandbox's ports on the host" },
  prepare: { roles: ["runner", "editor"], what: "validate agents" },
  edit: { roles: ["editor"], what: "change definitions, workspaces or files" },
  schedule: { roles: ["editor"], what: "pause or resume triggers" },
  removeAny: { roles: ["editor"], what: "remove a session that another key made" },
  gateway: { roles: ["gateway"], what: "use the team gateway" },
  administer: { roles: [], what: "manage keys or policy" },
} as const satisfies Record<string, { roles: readonly Role[]; what: string }>;

export type Permission = keyof typeof PERMISSIONS;

export const PERMISSION_NAMES = Object.keys(PERMISSIONS) as [Permission, ...Permission[]];

/** Whoever makes a request. */
export interface Caller {
  /** The one project that it can reach. */
  tenant: string;
  roles: readonly Role[];
  /** As the audit trail names it. */
  actor: string;
  /** For logs and spans. */
  requestId?: string;
  traceparent?: string;
}

export function rolesFor(permission: Permission): Role[] {
  return [...PERMISSIONS[permission].roles, "admin"];
}

export function permissionsOf(roles: readonly Role[]): Permission[] {
  return PERMISSION_NAMES.filter((permission) => rolesFor(permission).some((role) => roles.includes(role)));
}

export function requirePermission({ roles }: Caller, permission: Permission): void {
  const enough = rolesFor(permission);
  if (enough.some((role) => roles.includes(role))) return;
  throw new Problem(
    "forbidden",
    `This key may not ${PERMISSIONS[permission].what}: it has only ${roles.join(", ")}.`,
    `Use a key with the role ${enough.join(" or ")}.`,
  );
}
