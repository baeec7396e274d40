import { Problem } from "../../base/problem.ts";
import { Secret } from "../../base/secret.ts";
import type { GitSource } from "./source.ts";

/** Runs git in the workspace. */
export type Git = (...args: string[]) => Promise<{ isDone: boolean; output: string }>;

const CREDENTIAL_HELPER = `!f() { printf 'username=%s\\npassword=%s\\n' "$REMOTE_USER" "$REMOTE_PASSWORD"; }; f`;

/** Takes the credentials out of a URL. Git gets them through variables, and offers them to that origin alone. */
export function remoteOf(given: string) {
  const { origin, pathname, username, password } = new URL(given);
  const [user, pass] = [decodeURIComponent(username), decodeURIComponent(password)];
  const settings = [["core.hooksPath", "/dev/null"]];
  if (user || pass) settings.push([`credential.${origin}.helper`, CREDENTIAL_HELPER]);
  const env: Record<string, string> = {
    REMOTE_USER: user,
    REMOTE_PASSWORD: pass,
    GIT_ALLOW_PROTOCOL: "http:https",
    // Loopback goes to the proxy too, so that it is judged and not merely unreachable.
    no_proxy: "",
    GIT_CONFIG_COUNT: String(settings.length),
  };
  for (const [index, [key = "", value = ""]] of settings.entries()) {
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  }
  // A token may stand in either place.
  const secrets = [user, pass, `${user}:${pass}`].map((text) => new Secret(text));
  return { url: origin + pathname, env, secrets };
}

/** Clones into the empty folder that git stands in, and returns the commit that is checked out. */
export async function checkOut(git: Git, { url, ref, submodules = true }: GitSource): Promise<string | null> {
  const must = async (remedy: string, ...args: string[]) => {
    const { isDone, output } = await git(...args);
    if (!isDone) throw new Problem("source_failed", `git ${args[0]} failed: ${output}`, remedy);
  };
  const later = ref === undefined ? [] : ["--no-checkout"];
  await must(
    "Check the URL and its credentials.",
    "clone",
    "--quiet",
    "--template=",
    ...later,
    "--",
    url,
    ".",
  );
  // The schema lets no ref begin with a dash. One that is no branch or tag, such as a pull request's, is asked for.
  if (ref !== undefined && !(await git("checkout", "--quiet", ref, "--")).isDone) {
    await must("Check `ref`.", "fetch", "--quiet", "--", "origin", ref);
    await must("Check `ref`.", "checkout", "--quiet", "FETCH_HEAD", "--");
  }
  if (submodules) {
    const remedy = "Submodules must be at http or https URLs. To go without them, send `submodules: false`.";
    await must(remedy, "submodule", "--quiet", "update", "--init", "--recursive");
  }
  const head = await git("rev-parse", "--quiet", "--verify", "HEAD");
  return head.isDone ? head.output : null;
}
