/** Times are ISO 8601 text, which sorts correctly and reads the same in every database. */
export interface Tables {
  migrations: { version: number };
  /** What the machines that share a store must agree on. See `installation.ts`. */
  installation: { name: string; value: string };
  sessions: {
    id: string;
    project: string;
    kind: "agent" | "command" | "workflow" | "child" | "sandbox";
    title: string;
    status: string;
    cancel_requested: number;
    created_at: string;
    updated_at: string;
    /** Both are null for a session of the command line. */
    tenant: string | null;
    setup: string | null;
    /** The run that it is a step of, or for a child agent the session that delegated to it. */
    parent: string | null;
  };
  events: { session_id: string; seq: number; type: string; at: string; data: string };
  /** Kept apart from the events that name them, so that reading a log stays cheap. */
  images: { session_id: string; sha256: string; base64: string };
  /** A template's files, or a layer of it, in the bucket. `snapshot` is the hash of all that it holds. */
  template_parts: { template: string; part: string; digest: string; prefix: string; snapshot: string };
  locks: { name: string; owner: string };
  /** `line` is the entry exactly as it is hashed and exported. */
  audit: { seq: number; line: string };
  /** `sealed` is the encrypted value with its wrapped key. */
  secrets: { name: string; sealed: string; created_at: string; updated_at: string };
  approvals: {
    id: string;
    session_id: string;
    call_key: string;
    subject_key: string;
    card: string;
    answer: string | null;
    used: number;
    asked_at: string;
    expires_at: string;
  };
  /** What has been spent. Money is in billionths of a dollar, so that sums are exact. */
  accounts: { name: string; tokens: number; nanousd: number };
  reservations: { call_id: string; owner: string; data: string };
  usage: {
    session_id: string;
    day: string;
    agent: string;
    model: string;
    project: string;
    /** Empty but for the team gateway's calls, whose `session_id` is the id of a key. */
    person: string;
    calls: number;
    estimated_calls: number;
    unpriced_calls: number;
    input_tokens: number;
    output_tokens: number;
    cache_read_tokens: number;
    cache_write_tokens: number;
    nanousd: number;
  };
  /** A server's projects. `policy` is their administrators', and `allowance` the operator's. */
  tenants: { name: string; policy: string | null; allowance: string; created_at: string };
  keys: {
    id: string;
    tenant: string;
    name: string;
    hash: string;
    roles: string;
    created_by: string;
    created_at: string;
    expires_at: string | null;
    revoked_at: string | null;
    last_used_at: string | null;
  };
  /** A person is the name of a key. The cap is a number, written out. */
  person_caps: { tenant: string; person: string; daily_cost_usd: string };
  /** One installation's trail, as a person's checkpoints show it. */
  anchors: {
    id: string;
    tenant: string;
    person: string;
    installation: string;
    public_key: string;
    last_seq: number;
    checkpoints: number;
    /** Those that came on the day of `updated_at`. */
    checkpoints_that_day: number;
    /** JSON: the first thing sent that did not continue the trail. */
    conflict: string | null;
    created_at: string;
    updated_at: string;
    retired_at: string | null;
  };
  anchor_lines: { anchor_id: string; seq: number; line: string };
  /** What a one-time link holds. */
  tickets: { hash: string; key_id: string; created_at: string; expires_at: string };
  /** `hash` is the proof's. */
  sign_ins: Tables["tickets"] & { cookie_hash: string };
  /** An open question that the webhook has tried to tell of. `due_at` is null once no attempt is to follow. */
  announcements: { approval_id: string; attempts: number; due_at: string | null };
  /** A revision with no `data` is a deletion. */
  definitions: {
    tenant: string;
    name: string;
    revision: number;
    data: string | null;
    author: string;
    created_at: string;
  };
  workflows: Tables["definitions"];
  workspaces: { tenant: string; name: string; id: string; source: string; created_at: string };
  /** An index of the turns that came through the API. Each is the events from `first_seq` to `last_seq`. */
  turns: {
    id: string;
    session_id: string;
    tenant: string;
    status: string;
    origin: string;
    next: string | null;
    first_seq: number;
    last_seq: number | null;
    actor: string;
    terms: string;
    echo: string;
    mark: string | null;
    hidden: number;
    created_at: string;
    started_at: string | null;
    ended_at: string | null;
    /** Set if a worker is to run it: JSON, with what its logs and spans must know of the request. */
    handover: string | null;
    /** The own task queue of the worker that began it. */
    worker: string | null;
    /** The actor that asked another process to stop it. */
    cancelled_by: string | null;
  };
  /** A run is a session, whose row has its status and whose log is its journal. */
  runs: {
    id: string;
    workflow: string;
    trigger: string | null;
    /** 0 once it has run with `--no-sandbox`. */
    sandboxed: number;
    terms: string;
    wake_at: string | null;
    /** Goes with its session's `cancel_requested`. */
    skip_compensation: number;
    /** Counts the answers and signals that have come. A waiting run is due if it has not seen them all. */
    nudges: number;
    nudges_seen: number;
    /** Why a server could not take it up, as JSON, until a shift begins. */
    stalled: string | null;
    /** A fold of its log up to some event. It can always be made again. */
    progress: string | null;
  };
  /** What a run began with. It may be large and never changes, so it is kept apart. */
  run_starts: { id: string; bundle: string; inputs: string };
  signals: { session_id: string; number: number; name: string; sent_at: string; payload: string };
  /** What is remembered of a trigger. Its definition is in a workflow. */
  triggers: {
    tenant: string;
    /** The project of a workflow file, or empty for a stored workflow. */
    folder: string;
    workflow: string;
    kind: string;
    paused: number;
    /** The digest of the schedule that a server last saw. */
    schedule: string | null;
    /** When it was first seen, changed or resumed. Only later ticks count. */
    since: string;
    /** The last tick that was run or skipped, or empty. */
    tick: string;
    last_run: string | null;
    last_outcome: string | null;
  };
  /** It has no tie to `runs`, since it must outlast a run that is removed. */
  deliveries: { key: string; run_id: string; created_at: string };
  /** A folder that lives in the bucket, under `prefix`. It has no `owner` before it is made, and once it is removed. */
  snapshots: {
    prefix: string;
    /** The id of a session or a workspace. With none, its objects are left to the sweep. */
    owner: string | null;
    part: "workspace" | "stage" | "kept" | "records" | "template";
    generation: number;
    /** Null for an empty folder. */
    snapshot: string | null;
    /** These three are a stage's. The first is known only to the home that last went on with the work. */
    claim: string | null;
    staged_files: number;
    has_ignored: number;
    needs_sweep: number;
    updated_at: string;
  };
  idempotency: { key: string; digest: string; outcome: string; created_at: string };
}
