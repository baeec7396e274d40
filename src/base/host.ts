import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expandHome, resolveLinks } from "./paths.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** What Paddock knows of the process that runs it. Below `app/`, only the models' HTTP client reads `process.env`, for a proxy. */
export interface Host {
  readonly env: Environment;
  readonly cwd: string;
  readonly userHome: string;
  /** `$PADDOCK_HOME`: the user's files and all state. */
  readonly home: string;
  readonly trust?: GivenTrust;
}

/** From `--trust`: one project's pins, which this process uses in place of the stored ones. */
export interface GivenTrust {
  readonly projectRoot: string;
  readonly hash: string;
  readonly pins: ReadonlyArray<{ file: string; target: string; sha256: string }>;
}

export function describeHost(env: Environment, cwd: string): Host {
  const userHome = resolve(env.HOME || homedir());
  const home = env.PADDOCK_HOME ? expandHome(env.PADDOCK_HOME, userHome) : join(userHome, ".paddock");
  return { env, cwd: resolveLinks(cwd), userHome, home: resolveLinks(resolve(cwd, home)) };
}

/** A path as the user typed it, made absolute. */
export function userPath(host: Host, path: string): string {
  return resolve(host.cwd, expandHome(path, host.userHome));
}
