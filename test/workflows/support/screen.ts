import xterm from "@xterm/headless";
import { expect } from "vitest";
import { eventually } from "../../support/processes.ts";
import { startOnTerminal } from "../../support/terminal.ts";

/** Starts the CLI on a real pseudo-terminal, whose bytes an emulator turns into what a person would see. */
export function startOnScreen(world, args, { columns = 80, rows = 24, env = {} } = {}) {
  const run = startOnTerminal(world, args, env, { columns, rows });
  const emulator = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
  run.child.stdout.on("data", (chunk) => emulator.write(chunk));
  const titles = [];
  emulator.onTitleChange((title) => titles.push(title));

  /** What has scrolled off the top too. */
  async function lines() {
    await new Promise((resolve) => emulator.write("", resolve));
    const { active } = emulator.buffer;
    return Array.from({ length: active.length }, (_, index) => active.getLine(index));
  }
  const text = async () =>
    (await lines())
      .map((line) => line.translateToString(true).trimEnd())
      .join("\n")
      .trimEnd();
  return {
    ...run,
    text,
    titles,
    wrapped: async () => (await lines()).filter(({ isWrapped }) => isWrapped).length,
    /** Gives the screen that matched. */
    sees: (pattern) =>
      eventually(async () => {
        const seen = await text();
        expect(seen).toMatch(pattern);
        return seen;
      }),
  };
}
