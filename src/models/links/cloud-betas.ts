/** The clouds refuse a request with a beta flag that they do not know, and an agent cannot tell that it is on one. */
const KNOWN = [
  "computer-use",
  "context-1m",
  "context-management",
  "effort",
  "fine-grained-tool-streaming",
  "interleaved-thinking",
  "output-128k",
  "per-turn-control",
  "thinking-token-count",
  "token-efficient-tools",
  "tool-examples",
  "tool-search-tool",
];
const DATE = /-\d{4}-\d\d-\d\d$/;

/** The flags of an `anthropic-beta` header, as Bedrock and Vertex name them. */
export function cloudBetas(header = ""): string[] {
  const flags = header.split(",").map((flag) => flag.trim());
  const renamed = flags.map((flag) =>
    flag.startsWith("advanced-tool-use-") ? "tool-search-tool-2025-10-19" : flag,
  );
  return [...new Set(renamed)].filter((flag) => KNOWN.includes(flag.replace(DATE, "")));
}
