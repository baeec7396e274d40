import { InvalidArgumentError } from "commander";
import { ROLES } from "../../../src/access/roles.ts";
import { GROUPINGS } from "../../../src/budget/groupings.ts";
import { broken, changed, eachKept, GONE, lostFrom, within } from "./breaks.ts";

/** A parser is code, so it is known by which of these it takes. Add to them, and remove none. */
const SAMPLES = [
  ...["0", "1", "0.5", "$2", "1,3", "5-7", "#4", "8080:3000", "none", "any text"],
  ...["12h", "7d", "8w", "2030-03-01", "2030-03-01T14:30"],
  ...ROLES,
  ...GROUPINGS,
];

/** Every command under this one, by its full name. */
export function commandsOf(command, name = command.name()) {
  const longNames = new Map(command.options.map((flag) => [flag.attributeName(), flag.long]));
  const flags = command.options.map((flag) => [
    flag.long,
    {
      short: flag.short,
      value: (flag.required && "required") || (flag.optional && "optional") || undefined,
      isRequired: flag.mandatory || undefined,
      conflicts:
        flag.conflictsWith.length > 0 ? flag.conflictsWith.map((each) => longNames.get(each)) : undefined,
      ...valuesOf(flag),
    },
  ]);
  const own = {
    aliases: command.aliases(),
    arguments: command.registeredArguments.map((argument) => ({
      name: argument.name(),
      isRequired: argument.required || undefined,
      ...valuesOf(argument),
    })),
    flags: Object.fromEntries(flags),
  };
  const inner = command.commands.map((each) => commandsOf(each, `${name} ${each.name()}`));
  return Object.assign({ [name]: own }, ...inner);
}

/** Without `takes`, any text will do. `most` is the largest whole number. */
function valuesOf({ argChoices, parseArg, variadic, defaultValue }) {
  const plain = { isList: variadic || undefined, default: defaultValue };
  if (argChoices || !parseArg) return { ...plain, takes: argChoices };
  const takes = SAMPLES.filter((text) => isTaken(parseArg, text));
  const isList = variadic || (takes.length > 0 && Array.isArray(parseArg(takes[0]))) || undefined;
  if (takes.length === SAMPLES.length) return { ...plain, isList };
  return { ...plain, isList, takes, most: takes.includes("1") ? largestTaken(parseArg) : undefined };
}

function isTaken(parse, text) {
  try {
    parse(text);
    return true;
  } catch (error) {
    if (error instanceof InvalidArgumentError) return false;
    throw error;
  }
}

function largestTaken(parse) {
  let [taken, refused] = [1, Number.MAX_SAFE_INTEGER];
  while (refused - taken > 1) {
    const middle = taken + Math.floor((refused - taken) / 2);
    if (isTaken(parse, String(middle))) taken = middle;
    else refused = middle;
  }
  return taken;
}

export function commandBreaks(oldCommands, commands) {
  return eachKept(oldCommands, commands, (old, now) => [
    ...lostFrom(old.aliases, now.aliases, "alias"),
    ...old.arguments.flatMap((argument, index) =>
      within(argument.name, now.arguments[index] ? valueBreaks(argument, now.arguments[index]) : GONE),
    ),
    ...eachKept(old.flags, now.flags, (before, after) => [
      ...valueBreaks(before, after),
      ...(before.short ? changed("the short form", before.short, after.short) : []),
      ...changed("the value", before.value, after.value),
    ]),
    ...requiredAdditions(old, now),
    ...newConflicts(old.flags, now.flags),
  ]);
}

function valueBreaks(old, now) {
  return [
    ...(now.isRequired && !old.isRequired ? broken("is now required") : []),
    ...(old.isList && !now.isList ? broken("no longer takes several") : []),
    ...(now.takes && !old.takes ? broken("no longer takes any text") : []),
    ...(now.takes && old.takes ? lostFrom(old.takes, now.takes, "value") : []),
    ...(now.most < old.most ? changed("the most", old.most, now.most) : []),
    ...(old.default === undefined ? [] : changed("the default", old.default, now.default)),
  ];
}

function requiredAdditions(old, now) {
  const added = [
    ...now.arguments.slice(old.arguments.length).map((argument) => [argument.name, argument]),
    ...Object.entries(now.flags).filter(([name]) => !old.flags[name]),
  ];
  return added.flatMap(([name, { isRequired }]) =>
    isRequired ? within(name, broken("is now required")) : [],
  );
}

/** Between flags that could be given together. */
function newConflicts(old, now) {
  const wereApart = (a, b) => old[a].conflicts?.includes(b) || old[b].conflicts?.includes(a);
  return Object.keys(old).flatMap((name) =>
    (now[name]?.conflicts ?? [])
      .filter((other) => old[other] && !wereApart(name, other))
      .flatMap((other) => within(name, broken(`now conflicts with ${other}`))),
  );
}
