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
    calls: number;
    estimated_calls: number;
    unpriced_calls: number;
    input_tokens: number;
    output_tokens: number;
    cache_read_tokens: number;
    cache_write_tokens: number;
    nanousd: number;
  };
}
