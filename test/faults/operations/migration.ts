import { expect } from "vitest";
import { MIGRATIONS } from "../../../src/store/migrations.ts";
import { type Operation, succeeds } from "./operation.ts";

/** The oldest schema that has the trail, the vault and the charges. */
const OLD = 2;
const LATEST = MIGRATIONS.length;
const SCHEMA_CHANGE = /^(create|alter) /;

/** The store, with all that earlier rounds have put in it, goes up from an old schema. Its report acknowledges that. */
export const migration: Operation = {
  name: "migration",
  opens: SCHEMA_CHANGE,
  closes: /^commit/,

  async prepare(site) {
    await succeeds(site, ["migrate", "--to", String(OLD), "--yes"]);
    return {
      args: ["migrate"],
      isMidway: ({ writes, now }) => writes.length > 1 && now.version === OLD,

      async recover({ printed, now }) {
        const isReported = printed.some(({ version }) => version);
        expect(isReported ? [LATEST] : [OLD, LATEST], "An upgrade was lost, or half made").toContain(
          now.version,
        );
        // Any command upgrades the store.
        await succeeds(site, ["secrets", "list"]);
      },

      conclude: ({ version }) => expect(version).toBe(LATEST),
    };
  },
};
