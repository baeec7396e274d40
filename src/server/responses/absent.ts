import { operation } from "../../app/api/operation.ts";
import { Problem } from "../../base/problem.ts";

function absent(path: string, remedy: string) {
  return operation({
    method: "POST",
    path,
    summary: `Always refused. ${remedy}`,
    permission: "run",
    async handle() {
      throw new Problem("unsupported", `Paddock does not offer ${path}.`, remedy);
    },
  });
}

/** Routes that a client of this API is likely to try, and what to do instead. */
export const ABSENT_OPERATIONS = {
  compactResponse: absent("/v1/responses/compact", "An agent compacts its own conversation."),
  countInputTokens: absent("/v1/responses/input_tokens", "Read `usage` when a response has ended."),
  createConversation: absent("/v1/conversations", "Use previous_response_id."),
  createChatCompletion: absent("/v1/chat/completions", "Use /v1/responses."),
};
