// The real PostgreSQL, Temporal, S3 server, Helm and Compose, for `npm run test:cluster` and `npm run bench`.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { installTools, toolsFolder } from "./conda-tools.mjs";

const PACKAGES = ["postgresql=18", "temporalio-cli", "seaweedfs", "kubernetes-helm", "docker-compose"];
const CACHE = toolsFolder("cluster");

/** The path of one of their programs. */
export function clusterTool(name) {
  const program = join(resolve(process.env.PADDOCK_TEST_CLUSTER_TOOLS || CACHE), "bin", name);
  if (!existsSync(program)) throw new Error(`${name} is missing. \`npm run test:cluster\` installs it.`);
  return program;
}

export function installClusterTools() {
  if (!process.env.PADDOCK_TEST_CLUSTER_TOOLS) installTools(CACHE, PACKAGES);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) installClusterTools();
