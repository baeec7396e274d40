// Skills and commands have the same form in Paddock, so they are checked and copied.

import { join } from "node:path";
import { parseMarkdownFile } from "../../base/config/front-matter.ts";
import { readSkill } from "../../tools/skills/read-skill.ts";
import type { Shelf } from "../../tools/skills/shelf.ts";
import { commandNameOf, frontMatter } from "../chat/saved-prompts.ts";
import { loneFile } from "./folder.ts";
import type { Scope } from "./scope.ts";

export function importSkills({ ledger, folder }: Scope, shelf: Shelf): void {
  for (const name of ledger.attempt({ source: shelf.label, item: "the folder" }, shelf.names) ?? []) {
    const source = `${shelf.label}/${name}`;
    ledger.record({ source, item: `skill ${name}` }, () => {
      const { skill, leftOut } = readSkill(shelf.placeOf(name), name);
      for (const item of leftOut) ledger.skip({ source, item }, "The skill is copied without it.");
      return folder.copy(`skills/${name}`, skill.files);
    });
  }
}

export function importCommands({ ledger, reader, folder }: Scope, from: string): void {
  for (const path of reader.list(from, ".md")) {
    const source = join(from, path);
    ledger.record({ source, item: `command /${commandNameOf(path)}` }, () => {
      const bytes = reader.bytes(source);
      const { body } = parseMarkdownFile(source, bytes, frontMatter);
      if (body.includes("!`"))
        ledger.skip({ source, item: "its !`…` commands" }, "They stay text, and are not run.");
      return folder.copy(`commands/${path}`, [loneFile(bytes)]);
    });
  }
}
