import { type Person, readCap } from "../../access/people.ts";
import type { AuditEntry } from "../../audit/entry.ts";
import { entryOf } from "../../audit/from-event.ts";
import { AuditTrail } from "../../audit/trail.ts";
import { dayOf } from "../../base/day.ts";
import { LIMITS } from "../../base/limits.ts";
import { EventLog } from "../../events/event-log.ts";
import type { SessionEvent } from "../../events/schema.ts";
import { personAccount } from "../../gate/accounts.ts";
import { ModelCalls } from "../../gate/model-calls.ts";
import { CallMemory } from "../../gateway/models/calls.ts";
import { RequestReader } from "../../gateway/models/request-reader.ts";
import { BUILT_IN, type Policy } from "../../policy/policy.ts";
import { type Project, projectAt } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { loadPolicy } from "../policy/load.ts";
import { veiledFailure } from "../service/veil.ts";

/** What the usage report shows in place of an agent. */
const AGENT = "gateway";

/**
 * What one key has at the team gateway in place of a session: the gate for its model calls, and their way into the
 * audit trail. No event is stored, so a key that is used for years leaves only its entries and its sums.
 */
export class Desk {
  readonly log: EventLog;
  readonly gate: ModelCalls;
  readonly memory: CallMemory;
  readonly reader: RequestReader;
  readonly project: Project;
  readonly #audit: AuditTrail;
  #policy: Policy | undefined;
  #cap: number | null = null;

  constructor(
    private readonly app: App,
    private readonly keyId: string,
    readonly who: Person,
    allReaders: RequestReader,
  ) {
    const { tenant, person } = who;
    // A call is made in no folder, and so under no folder's policy.
    this.project = { ...projectAt(app.host, app.host.home), tenant };
    this.log = new EventLog(keyId, 0, { ...app, isFleeting: true });
    this.log.subscribe((event) => this.#enter(event));
    this.#audit = new AuditTrail(app, this.log.batch, app.warn);
    this.#audit.tenant = tenant;
    this.memory = new CallMemory(this.log);
    this.reader = new RequestReader(LIMITS.teamKeyPendingBytes, allReaders);
    const today = () => personAccount(tenant, person, dayOf(Date.now()), this.#cap);
    this.gate = new ModelCalls({
      spender: {
        project: this.project,
        agent: AGENT,
        person,
        get accounts() {
          return [today()];
        },
      },
      log: this.log,
      audit: this.#audit,
      // Each call has its own.
      signal: new AbortController().signal,
      idle: (waiting) => waiting,
      policy: async () => this.#policy ?? this.readRules(),
    });
  }

  /** For each request, so that a change to a rule or a cap holds at once, on every server. */
  async readRules(): Promise<Policy> {
    try {
      const { policy } = await loadPolicy(this.app, this.project);
      await this.#audit.keepUnder(policy.audit, this.project.root);
      this.#cap = await readCap(this.app.store, this.who);
      this.#policy = withoutSessionLimits(policy);
      return this.#policy;
    } catch (error) {
      throw veiledFailure(error, this.project, this.app.warn);
    }
  }

  record(entry: AuditEntry): void {
    this.#audit.add({ ...entry, user: this.keyId, details: { ...entry.details, person: this.who.person } });
  }

  close(): Promise<void> {
    return this.#audit.close();
  }

  #enter(event: SessionEvent): void {
    // It is the only record of what was taken out of a request.
    if (event.type === "notice") return void this.record({ kind: "notice", reason: event.message });
    // A decision's reason is a rule. A failure's is the provider's, which may quote the conversation.
    const transcripts = event.type === "model_call";
    const entry = entryOf(event, { session: "", project: "", transcripts, user: () => this.keyId });
    if (entry) this.record({ ...entry, session: undefined, project: undefined });
  }
}

/** Sessions and turns are the laptop's, which holds its own limits on them. */
function withoutSessionLimits(policy: Policy): Policy {
  const max_steps = { value: Number.POSITIVE_INFINITY, source: BUILT_IN };
  return {
    ...policy,
    limits: { ...policy.limits, max_steps, max_cost_usd: undefined, max_tokens: undefined },
  };
}
