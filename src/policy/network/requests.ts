// Which requests get a credential.
import { type Destination, destinationOf } from "../../base/addresses.ts";
import type { CredentialRule } from "./credentials.ts";
import { coversPath, isClearPath } from "./request-paths.ts";

export interface JudgedRequest {
  destination: Destination;
  method: string;
  /** With the query, as it was sent. */
  path: string;
  contentType?: string;
}

export const GIT_FETCH_TYPE = "application/x-git-upload-pack-request";
const READING_METHODS = ["GET", "HEAD", "OPTIONS"];
/** Web frameworks take this for the method. PHP reads a dot or a space as an underscore. */
const METHOD_PARAMETER = /^[_. ]method/i;

export function destinationOfRule({ fields }: CredentialRule): Destination {
  return destinationOf(fields.host) as Destination;
}

export function isFor(rule: CredentialRule, { host, port }: Destination): boolean {
  const own = destinationOfRule(rule);
  return own.host === host && own.port === port;
}

/** In a turn that `onlyReads`, every credential is read-only. */
export function covers(rule: CredentialRule, request: JudgedRequest, onlyReads = false): boolean {
  const { methods, paths, read_only } = rule.fields;
  const [path = "", ...rest] = request.path.split("?");
  const query = new URLSearchParams(rest.join("?").replaceAll(";", "&"));
  const mustRead = read_only || onlyReads;
  // The answer to TRACE is the request itself.
  if (!isFor(rule, request.destination) || request.method === "TRACE") return false;
  if ((methods || mustRead) && [...query.keys()].some((name) => METHOD_PARAMETER.test(name))) return false;
  if (methods && !methods.some((method) => method === request.method)) return false;
  if (mustRead && !isRead(request, path, query)) return false;
  return !paths || paths.some((pattern) => coversPath(pattern, path));
}

/** Git fetches with a POST, and begins a push with a GET. */
function isRead({ method, contentType }: JudgedRequest, path: string, query: URLSearchParams): boolean {
  if (READING_METHODS.includes(method)) return !query.getAll("service").includes("git-receive-pack");
  const isFetch = method === "POST" && contentType === GIT_FETCH_TYPE && path.endsWith("/git-upload-pack");
  return isFetch && query.size === 0 && isClearPath(path);
}
