import { type Check, examine, fixSandbox } from "../../app/doctor.ts";
import { Questions } from "../ask.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { type Span, styled } from "../terminal.ts";

interface DoctorFlags {
  fix?: boolean;
  yes?: boolean;
  json?: boolean;
}

const MARKS: Record<Check["status"], Span> = {
  ok: styled("green", "✓"),
  warning: styled("yellow", "!"),
  failed: styled("red", "✗"),
};
const NAME_WIDTH = 10;

export async function doctor(context: CommandContext, flags: DoctorFlags): Promise<number> {
  const { host, terminal } = context;
  if (flags.fix) {
    await fixSandbox(host, {
      say: (message) => terminal.err.line(message),
      confirm: async (question) => flags.yes === true || (await confirm(context, question)),
    });
  }
  const checks = await examine(host);
  const works = checks.every(({ status }) => status !== "failed");
  if (flags.json) terminal.out.json({ ok: works, checks });
  for (const { name, status, detail, remedy } of flags.json ? [] : checks) {
    terminal.out.line(MARKS[status], " ", styled("bold", name.padEnd(NAME_WIDTH)), detail);
    if (remedy) terminal.out.line(" ".repeat(NAME_WIDTH + 2), remedy);
  }
  return works ? 0 : EXIT_CODES.failed;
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
