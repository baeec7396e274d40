import { type Check, examine, fixAgent, fixSandbox } from "../../app/doctor/doctor.ts";
import { formatBytes } from "../../base/limits.ts";
import { confirm } from "../ask.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { type Output, type Span, styled } from "../terminal.ts";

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
      confirm: async (question) => flags.yes === true || (await allowsSudo(context, question)),
    });
  }
  const checks = await examine(host);
  const works = checks.every(({ status }) => status !== "failed");
  if (flags.json) terminal.out.json({ ok: works, checks, installed });
  else for (const check of checks) showCheck(terminal.out, check);
  return works ? 0 : EXIT_CODES.failed;
}

function showCheck(out: Output, { name, status, detail, remedy }: Check): void {
  out.line(MARKS[status], " ", styled("bold", name.padEnd(NAME_WIDTH)), detail);
  if (remedy) out.line(" ".repeat(NAME_WIDTH + 2), remedy);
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

async function allowsSudo({ terminal, signal }: CommandContext, question: string): Promise<boolean> {
  if (process.stdin.isTTY) return confirm(terminal.err, signal, question);
  terminal.err.line("There is no terminal to ask about sudo on. Pass --yes to allow it.");
  return false;
}
