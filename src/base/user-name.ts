import { userInfo } from "node:os";

/** From the system's own records, since anyone can set `USER`. In a container there may be only a number. */
export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`;
  }
}

/** Who is acting: a server's key, or else the account on the host. */
export function actorOf({ actor }: { actor?: string }): string {
  return actor ?? userName();
}
