import type { Command, Option } from "commander";

export interface Candidate {
  word: string;
  description: string;
}

/** Where a command line stands after its finished words. */
interface Position {
  command: Command;
  operands: number;
  /** The flag whose value comes next. */
  flag: Option | undefined;
}

/** What may stand for the last of `words`, which is still being typed. With none, the shell offers files. */
export function candidatesFor(program: Command, words: string[]): Candidate[] {
  const typed = words.at(-1) ?? "";
  const position = positionAfter(program, words.slice(0, -1));
  const offered = position ? offeredAt(position, typed) : [];
  return offered.filter(({ word }) => word.startsWith(typed));
}

/** Nothing, once the words are another program's. */
function positionAfter(program: Command, words: string[]): Position | undefined {
  let position: Position = { command: program, operands: 0, flag: undefined };
  for (const word of words) {
    const { command, operands, flag } = position;
    if (word === "--") return undefined;
    // Bash makes three words of `--flag=value`.
    if (flag && word === "=") continue;
    if (flag && (flag.required || !word.startsWith("-"))) {
      position = { command, operands, flag: undefined };
    } else if (word.startsWith("-")) {
      const owner = command === program ? withoutCommand(program) : command;
      const named = owner.options.find(({ long, short }) => word === long || word === short);
      position = { command: owner, operands, flag: named?.required || named?.optional ? named : undefined };
    } else {
      const child = operands === 0 && command.commands.find((each) => each.name() === word);
      position = { command: child || command, operands: child ? 0 : operands + 1, flag: undefined };
    }
  }
  return position;
}

/** Flags with no command are the chat's. */
function withoutCommand(program: Command): Command {
  return program.commands.find((command) => command.name() === "chat") ?? program;
}

function offeredAt({ command, operands, flag }: Position, typed: string): Candidate[] {
  const isFlag = typed.startsWith("-");
  if (flag && (flag.required || !isFlag)) return choicesOf(flag);
  if (isFlag) return flagsOf(command.parent ? command : withoutCommand(command));
  if (command.commands.length === 0) return choicesOf(command.registeredArguments[operands]);
  const children = operands === 0 ? command.createHelp().visibleCommands(command) : [];
  return children.map((child) => ({ word: child.name(), description: child.description() }));
}

function flagsOf(command: Command): Candidate[] {
  const options = command.createHelp().visibleOptions(command);
  return options.flatMap(({ long, description }) => (long ? [{ word: long, description }] : []));
}

function choicesOf(parameter: { argChoices?: string[] } | undefined): Candidate[] {
  return (parameter?.argChoices ?? []).map((word) => ({ word, description: "" }));
}
