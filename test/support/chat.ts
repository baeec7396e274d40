import { AbstractChat, DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { eventually, TOKEN } from "./server.ts";

/** What `useChat` is, less React: the package's own chat, on a plain state. */
export class Chat extends AbstractChat {
  constructor(server, { key = TOKEN, body = undefined, messages = [], ...options } = {}) {
    const state = {
      status: "ready",
      error: undefined,
      messages,
      pushMessage: (message) => state.messages.push(structuredClone(message)),
      popMessage: () => state.messages.pop(),
      replaceMessage: (index, message) => state.messages.splice(index, 1, structuredClone(message)),
      snapshot: (value) => structuredClone(value),
    };
    const headers = { authorization: `Bearer ${key}` };
    super({
      state,
      transport: new DefaultChatTransport({ api: `${server.url}/api/chat`, headers, body }),
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
      ...options,
    });
  }

  get text() {
    const parts = this.lastMessage.parts.filter(({ type }) => type === "text");
    return parts.map(({ text }) => text).join("|");
  }

  get tools() {
    return this.lastMessage.parts.filter(({ type }) => type === "dynamic-tool");
  }

  /** Answers the open questions in order, and waits for the request that the last answer sends by itself. */
  async answer(...answers) {
    const open = this.tools.filter(({ state }) => state === "approval-requested");
    for (const [index, answer] of answers.entries()) {
      await this.addToolApprovalResponse({ id: open[index].approval.id, ...answer });
    }
    const isOver = () =>
      this.status === "ready" && this.tools.every(({ state }) => state !== "approval-responded");
    await eventually(() => isOver() || this.status === "error", true);
  }
}
