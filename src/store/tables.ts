/** Times are ISO 8601 text, which sorts correctly and reads the same in every database. */
export interface Tables {
  migrations: { version: number };
  sessions: {
    id: string;
    project: string;
    kind: "agent" | "command";
    title: string;
    status: string;
    cancel_requested: number;
    created_at: string;
    updated_at: string;
  };
  events: { session_id: string; seq: number; type: string; at: string; data: string };
  locks: { name: string; owner: string };
}
