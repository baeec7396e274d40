import { Unreadable } from "./objects.ts";
import { OBJECT_ID } from "./refs.ts";

export interface CommitObject {
  tree: string;
  parents: string[];
  /** As git writes it: `NAME <EMAIL> SECONDS ZONE`. */
  author: string;
  message: string;
}

export function parseCommit(id: string, content: Buffer): CommitObject {
  const end = content.includes("\n\n") ? content.indexOf("\n\n") : content.length;
  const encoding = /^encoding (.+)$/m.exec(content.toString("latin1", 0, end))?.[1];
  const decoder = decoderFor(encoding);
  const headers = decoder.decode(content.subarray(0, end)).split("\n");
  const valuesOf = (name: string) =>
    headers.filter((line) => line.startsWith(`${name} `)).map((line) => line.slice(name.length + 1));
  const [tree = ""] = valuesOf("tree");
  const parents = valuesOf("parent");
  if (![tree, ...parents].every((each) => OBJECT_ID.test(each) && each.length === id.length)) {
    throw new Unreadable(`the commit ${id} is malformed`);
  }
  const [author = ""] = valuesOf("author");
  return { tree, parents, author, message: decoder.decode(content.subarray(end + 2)) };
}

function decoderFor(encoding = "utf-8") {
  try {
    return new TextDecoder(encoding);
  } catch {
    return new TextDecoder();
  }
}

export function serialiseCommit({ tree, parents, author, message }: CommitObject, committer: string): Buffer {
  const headers = [`tree ${tree}`, ...parents.map((id) => `parent ${id}`), `author ${author}`];
  return Buffer.from([...headers, `committer ${committer}`, "", message].join("\n"));
}
