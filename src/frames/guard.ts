// What a valid frame may not show.
import type { Fault } from "./faults.ts";
import { imagesIn } from "./links.ts";
import { placedNodes } from "./nodes.ts";
import type { Frame, FrameNode } from "./schema.ts";
import { isDestructive, namesCredential } from "./words.ts";

/** `source` is the place of the rule. */
interface Objection {
  reason: string;
  source: string;
}

/** What a policy has against each thing, if anything. */
export interface FrameRules {
  image(url: string): Objection | undefined;
  destructiveButton: Objection | undefined;
  credentialField: Objection;
}

export interface Breach extends Fault {
  source: string;
}

export function breachesOf(frame: Frame, rules: FrameRules): Breach[] {
  return placedNodes(frame).flatMap(({ node, path }) =>
    breachesIn(node, rules).map((breach) => ({ ...breach, path: [...path, ...breach.path] })),
  );
}

function breachesIn(node: FrameNode, rules: FrameRules): Breach[] {
  const breach = (key: string | undefined, what: string, objection: Objection | undefined) =>
    objection
      ? [{ path: key ? [key] : [], problem: `${what}: ${objection.reason}`, source: objection.source }]
      : [];
  if (node.type === "button")
    return isDestructive(node) ? breach(undefined, "is a destructive button", rules.destructiveButton) : [];
  // A checkbox can carry no credential, whatever it is about.
  if (node.type === "input" || node.type === "select") {
    const texts = {
      label: node.label,
      name: node.name,
      placeholder: node.type === "input" && node.placeholder,
    };
    const [key] = Object.entries(texts).find(([, text]) => text && namesCredential(text)) ?? [];
    return key ? breach(key, "reads as asking for a credential", rules.credentialField) : [];
  }
  const key = node.type === "image" ? "url" : "text";
  return imagesIn(node).flatMap((url) =>
    breach(key, "names an image that may not be loaded", rules.image(url)),
  );
}

/** As a person is shown it: each destructive button says so, whether or not its author did. */
export function withMarks({ root }: Frame): Frame {
  const marked = (node: FrameNode): FrameNode => {
    if ("children" in node) return { ...node, children: node.children.map(marked) };
    return node.type === "button" && isDestructive(node) ? { ...node, destructive: true } : node;
  };
  return { root: marked(root) };
}
