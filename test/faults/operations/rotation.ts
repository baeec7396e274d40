import { expect } from "vitest";
import { keyIdOf } from "../../../src/vault/envelope.ts";
import { type Operation, succeeds } from "./operation.ts";

const keyIdsOf = ({ sealed }) => [...new Set(sealed.map((each) => keyIdOf({ sealed: each })))];

/** A rotation is acknowledged by its report, which names the new key. */
export const rotation: Operation = {
  name: "rotation",
  opens: /^writeFile .*\.pending/,
  closes: /^pragma wal_checkpoint/,

  prepare: (site) => ({
    args: ["secrets", "rotate"],
    isMidway: ({ now }) => now.keyFiles.length > 1,

    async recover({ printed, now }) {
      const reported = printed.find(({ key_id }) => key_id)?.key_id;
      expect(keyIdsOf(now), "A rotation was lost, or half made").toEqual([reported ?? expect.any(String)]);
      await succeeds(site, ["secrets", "rotate"]);
    },

    conclude({ keyFiles }) {
      expect(keyFiles, "A key was left behind").toEqual(["master.key"]);
    },
  }),
};
