import { type Check, examine, fixAgent, fixSandbox } from "../../app/doctor.ts";
import { formatBytes } from "../../base/limits.ts";
import { Questions } from "../ask.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { type Span, styled } from "../terminal.ts";

interface DoctorFlags {
  /** A runtime's name, or true for the sandbox. */
  fix?: string | true;
  yes?: boolean;
  json?: boolean;
}

const MARKS: Record<Check["status"], Span> = {
  ok: styled("green", "✓"),
  warning: styled("yellow", "!"),
  failed: styled("red", "✗"),
  absent: styled("dim", "-"),
};
const NAME_WIDTH = 13;
const PROGRESS_LINE_SECONDS = 5;

export async function doctor(context: CommandContext, flags: DoctorFlags): Promise<number> {
  const { host, terminal } = context;
  const installed = typeof flags.fix === "string" ? await install(context, flags.fix) : undefined;
  if (flags.fix === true) {
    await fixSandbox(host, {
      say: (message) => terminal.err.line(message),
      confirm: async (question) => flags.yes === true || (await confirm(context, question)),
    });
  }
  const checks = await examine(host);
  const works = checks.every(({ status }) => status !== "failed");
  if (flags.json) terminal.out.json({ ok: works, checks, installed });
  for (const { name, status, detail, remedy } of flags.json ? [] : checks) {
    terminal.out.line(MARKS[status], " ", styled("bold", name.padEnd(NAME_WIDTH)), detail);
    if (remedy) terminal.out.line(" ".repeat(NAME_WIDTH + 2), remedy);
  }
  return works ? 0 : EXIT_CODES.failed;
}

function install({ host, terminal: { err }, signal }: CommandContext, runtime: string) {
  return fixAgent(host, runtime, {
    signal,
    say: (message) => err.line(message),
    progress(seconds, bytes) {
      const text = styled("dim", `  ${seconds} s, ${formatBytes(bytes)} unpacked`);
      if (err.isFancy) err.status(text);
      else if (seconds % PROGRESS_LINE_SECONDS === 0) err.line(text);
    },
  });
}

async function confirm({ terminal, signal }: CommandContext, question: string): Promise<boolean> {
  if (!process.stdin.isTTY) {
    terminal.err.line("There is no terminal to ask about sudo on. Pass --yes to allow it.");
    return false;
  }
  const questions = new Questions(terminal.err, signal);
  try {
    return (await questions.choose(question, ["yes", "no"])) === "yes";
  } finally {
    questions.close();
  }
}
