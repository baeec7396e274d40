import { onTestFinished } from "vitest";
import { openApp } from "../../../src/app/app.ts";
import { Chat } from "../../../src/app/chat/chat.ts";
import { describeHost } from "../../../src/base/host.ts";

/** A PNG of one pixel. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==",
  "base64",
);

/** A world's chat below the terminal, with a real store, sandbox and HTTP. `say` is one turn. */
export async function chatIn(world, { cwd = world.project, ...options } = {}) {
  const app = await openApp(describeHost(world.env, cwd), () => {});
  onTestFinished(() => app.store.destroy());
  const chat = await Chat.open(app, { policyFiles: [], env: [], publish: [], sandbox: true, ...options });
  onTestFinished(() => chat.close());

  async function watch(
    take,
    { onEvent = () => {}, signal = new AbortController().signal, answer = async () => "once" } = {},
  ) {
    const [events, cards] = [[], []];
    const report = await take({
      signal,
      onEvent: (event) => events.push(event) && onEvent(event),
      promptPerson: async (card) => cards.push(card) && { verdict: await answer() },
    });
    const ofType = (type) => events.filter((event) => event.type === type);
    return {
      ...report.result,
      events,
      cards,
      ofType,
      notices: ofType("notice").map(({ message }) => message),
    };
  }
  return {
    chat,
    app,
    say: (prompt, io) => watch((given) => chat.send(prompt, given), io),
    compact: (focus) => watch((given) => chat.compact(given, focus)),
  };
}

export const sent = (model, index = -1) => model.requests.at(index).body.messages;
