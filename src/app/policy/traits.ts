import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ifReachable } from "../../base/errors.ts";
import { readSmallFile } from "../../workspace/git/repository.ts";
import type { PackageTool } from "./registries.ts";

/** What a starter policy is fitted to. Every text here is one of ours: the project only picks among them. */
export interface Traits {
  tools: PackageTool[];
  /** Patterns for its test and build commands. */
  commands: string[];
  /** Patterns for commands that publish. */
  releases: string[];
  secretFolders: string[];
  infrastructure: string[];
}

const SECRET_FOLDERS = ["secrets", ".secrets", "secret", "credentials", "certs", "keys", "private", ".aws"];
const INFRASTRUCTURE = [
  "infra",
  "infrastructure",
  "terraform",
  "deploy",
  "deployment",
  "k8s",
  "kubernetes",
  "helm",
  "charts",
  "ansible",
];
const NOT_ITS_OWN = /^(\.|node_modules$|vendor$|target$|venv$)/;

interface Ecosystem {
  markers: string[];
  commands(folder: string, names: readonly string[]): string[];
  releases: string[];
}

function nodeCommands(folder: string, names: readonly string[]): string[] {
  const locks = { pnpm: "pnpm-lock.yaml", yarn: "yarn.lock", bun: "bun.lock" };
  const manager = Object.entries(locks).find(([, lock]) => names.includes(lock))?.[0] ?? "npm";
  const scripts = scriptsOf(readSmallFile(join(folder, "package.json")) ?? "");
  const known = ["test", "lint", "check", "typecheck", "build"].filter((name) => scripts.includes(name));
  return [
    ...(known.includes("test") ? [`${manager} test*`] : []),
    ...known.map((name) => `${manager} run ${name}*`),
  ];
}

function scriptsOf(manifest: string): string[] {
  try {
    return Object.keys(JSON.parse(manifest.trim()).scripts);
  } catch {
    return [];
  }
}

function pythonCommands(_folder: string, names: readonly string[]): string[] {
  const runners = Object.entries({ uv: "uv.lock", poetry: "poetry.lock" }).filter(([, lock]) =>
    names.includes(lock),
  );
  return ["pytest*", "python -m pytest*", ...runners.map(([runner]) => `${runner} run pytest*`)];
}

const ECOSYSTEMS: Record<PackageTool, Ecosystem> = {
  npm: { markers: ["package.json"], commands: nodeCommands, releases: ["npm publish*"] },
  pip: {
    markers: ["pyproject.toml", "requirements.txt", "setup.py", "setup.cfg", "Pipfile"],
    commands: pythonCommands,
    releases: ["twine upload*"],
  },
  cargo: {
    markers: ["Cargo.toml"],
    commands: () => ["cargo test*", "cargo check*", "cargo build*", "cargo clippy*"],
    releases: ["cargo publish*"],
  },
  go: { markers: ["go.mod", "go.work"], commands: () => ["go test*", "go build*", "go vet*"], releases: [] },
};

export const PACKAGE_TOOLS = Object.keys(ECOSYSTEMS) as PackageTool[];

/** Looks at the project's top folder, and one level down for a repository of several packages. */
export function traitsOf(root: string): Traits {
  const folders = readdirSync(root, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name);
  const places = ["", ...folders.filter((name) => !NOT_ITS_OWN.test(name))].map((name) => join(root, name));
  const found = places.flatMap((folder) => {
    const names = ifReachable(() => readdirSync(folder)) ?? [];
    const tools = PACKAGE_TOOLS.filter((tool) =>
      ECOSYSTEMS[tool].markers.some((name) => names.includes(name)),
    );
    return tools.map((tool) => ({ tool, commands: ECOSYSTEMS[tool].commands(folder, names) }));
  });
  const tools = [...new Set(found.map(({ tool }) => tool))];
  return {
    tools,
    commands: [...new Set(found.flatMap(({ commands }) => commands))],
    releases: tools.flatMap((tool) => ECOSYSTEMS[tool].releases),
    secretFolders: SECRET_FOLDERS.filter((name) => folders.includes(name)),
    infrastructure: INFRASTRUCTURE.filter((name) => folders.includes(name)),
  };
}
