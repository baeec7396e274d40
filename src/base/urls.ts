import { destinationOf } from "./addresses.ts";

export const URL_LENGTH_MAX = 8192;

/** Why a URL may not be fetched, as the end of a sentence about it. */
export function urlProblem(text: string): string | undefined {
  if (!/^https?:\/\//i.test(text)) return "must start with http:// or https://";
  if (!destinationOf(text)) return "must be a URL with a valid host and port";
  const { username, password } = new URL(text);
  return username || password ? "must not hold a user name or password" : undefined;
}

/** Text with a broken escape stays as it is. */
export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
