import { randomBytes, timingSafeEqual } from "node:crypto";
import type { Redactor } from "../base/redactor.ts";
import { Secret } from "../base/secret.ts";
import { sha256 } from "../base/sha256.ts";

/** What an agent shows to one of Paddock's own services, for one turn. It is masked like any secret. */
export class TurnToken {
  readonly text = `paddock-${randomBytes(24).toString("hex")}`;
  readonly #hash = Buffer.from(sha256(this.text));

  constructor(redactor: Redactor) {
    redactor.add(new Secret(this.text));
  }

  matches(offered: unknown): boolean {
    return typeof offered === "string" && timingSafeEqual(Buffer.from(sha256(offered)), this.#hash);
  }
}

export function bearerIn(authorization: string | null | undefined): string | undefined {
  return /^Bearer +(.*)/i.exec(authorization ?? "")?.[1];
}
