import { expect, test } from "vitest";
import { openIndex } from "../../../src/app/code/open-index.ts";
import { inApp } from "../../support/in-process.ts";
import { World } from "../../support/world.ts";

const MARK = /([⟦«‹])(.*?)[⟧»›]/gu;

/** Takes the marks out of some files, and gives the place of each, by its opening character. */
function unmark(marked) {
  const places = { "⟦": [], "«": [], "‹": [] };
  const files = Object.entries(marked).map(([path, text]) => {
    const lines = text.split("\n").map((line, index) => {
      let removed = 0;
      return line.replace(MARK, (_, kind, name, offset) => {
        places[kind].push(`${path}:${index + 1}:${offset - removed + 1}`);
        removed += 2;
        return name;
      });
    });
    return [path, lines.join("\n")];
  });
  return { files: Object.fromEntries(files), places };
}

export const placeOf = ({ path, line, column }) => `${path}:${line}:${column}`;

export async function code(world, ...args) {
  const run = await world.paddock(["code", ...args, "--json"]);
  expect(run.stderr).toBe("");
  return JSON.parse(run.stdout);
}

/** Asks the world's index in this process, where the command is not the subject. */
export function askIndex(world, ask) {
  const watcher = { signal: new AbortController().signal };
  return inApp(world, async (app) => ask(await openIndex(app, undefined, watcher)));
}

/**
 * A test for each project. ⟦Its symbol⟧ must have just «these references» and ‹these matches by name›, so every
 * unmarked namesake is a decoy.
 */
export function testReferences(projects) {
  test.each(Object.keys(projects))("%s", async (name) => {
    const { files, places } = unmark(projects[name]);
    const answer = await askIndex(new World(files), (index) =>
      index.references({ target: places["⟦"][0], loose: true }),
    );
    const listed = (match) => answer.references.filter((each) => each.match === match).map(placeOf);
    expect({
      status: answer.status,
      faulty: answer.index.with_syntax_errors,
      resolved: listed("resolved").sort(),
      byName: listed("name").sort(),
    }).toEqual({ status: "found", faulty: 0, resolved: places["«"].sort(), byName: places["‹"].sort() });
  });
}
