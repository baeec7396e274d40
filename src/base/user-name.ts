import { userInfo } from "node:os";

/** From the system's own records, since anyone can set `USER`. In a container there may be only a number. */
export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`;
  }
}
