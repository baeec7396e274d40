import type { Api, Query, Result } from "../api.js";
import { type List } from "../list.js";
export type UsageReport = Result<"getUsage">;
export type AuditEntry = Result<"listAudit">["data"][number];
export declare class UsageReports {
    #private;
    constructor(api: Api);
    /** Sums what the project's model calls used. */
    get(options?: Query<"getUsage">): Promise<UsageReport>;
}
export declare class Audit {
    #private;
    constructor(api: Api);
    /** The project's entries of the audit trail. */
    list(options?: Query<"listAudit">): List<AuditEntry>;
    /** Whether the trail verifies. While `checking` is true, ask again. */
    verify(): Promise<Result<"verifyAudit">>;
}
