import { PaddockError } from "../../../base/errors.ts";
import type { Json } from "../../../base/json.ts";
import { PULL_REQUEST_TOOL } from "../../../policy/proposal-tools.ts";
import { branchRequest, type PullRequestRequest, pullRequestRequest } from "../../proposals/requests.ts";

/** A step's `with`. What is wrong with a field that `isUnknownYet` is passed over. */
export function checkArguments(name: string, given: Json, isUnknownYet = (_field: string) => false) {
  const schema = name === PULL_REQUEST_TOOL ? pullRequestRequest : branchRequest;
  const { data, error } = schema.safeParse(given);
  const issue = error?.issues.find(({ path }) => !isUnknownYet(String(path[0])));
  if (!issue) return data;
  const keys = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : issue.path;
  const problem = [...keys, issue.message].map(String).join(": ").replace(/\.$/, "");
  throw new PaddockError("usage", `Invalid arguments for ${name}: ${problem}.`, "Correct tool.with.");
}

export function requestOfStep(name: string, given: Json): PullRequestRequest {
  return checkArguments(name, given) ?? {};
}
