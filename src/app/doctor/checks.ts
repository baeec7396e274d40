import { statSync } from "node:fs";
import type { Host } from "../../base/host.ts";
import { beneath } from "../../base/paths.ts";
import { count } from "../../base/wording.ts";
import { describeShared, sharedPolicies, staleWarnings } from "../../policy/shared/facts.ts";
import type { VaultContents } from "../../vault/contents.ts";
import { keyFiles, keySource } from "../../vault/master-key.ts";
import { findGit } from "../../workspace/git/repository.ts";
import { findProject } from "../../workspace/project.ts";
import { loadPolicy } from "../policy/load.ts";
import { obstaclesTo } from "../policy/obstacles.ts";
import type { Finding } from "./doctor.ts";

export async function examinePolicy(host: Host): Promise<Finding> {
  const project = findProject(host);
  const { policy } = await loadPolicy({ host }, project);
  const obstacles = await obstaclesTo(policy, host, project);
  const worst = obstacles.find(({ stopsRuns }) => stopsRuns) ?? obstacles[0];
  const shared = sharedPolicies(policy).map((facts) => `${facts.name} is ${describeShared(facts)}`);
  if (worst) {
    const detail = [worst.message, ...shared.map((text) => `(${text})`)].join(" ");
    return { status: worst.stopsRuns ? "failed" : "warning", detail, remedy: worst.remedy };
  }
  const { length } = policy.layers;
  const files = `the built-in policy${length === 0 ? "" : ` and ${count(length, "file")}`}`;
  const detail = [files, ...shared].join("; ");
  const stale = staleWarnings(policy);
  if (stale.length === 0) return { status: "ok", detail };
  const remedy = "Check that this machine reaches that URL, and run `paddock policy refresh`.";
  return { status: "warning", detail: `${detail}. ${stale.join(" ")}`, remedy };
}

export function examineVault(vault: VaultContents, host: Host, projectRoot: string | undefined): Finding {
  if (vault.problem) throw vault.problem;
  for (const file of keyFiles(host).filter((path) => !beneath(host.home, path))) {
    if (projectRoot && beneath(projectRoot, file)) {
      const detail = `The master key's file, ${file}, is in the project, so a run is refused.`;
      return { status: "failed", detail, remedy: "Move it out of the project." };
    }
    if (statSync(file).mode & 0o044) {
      const detail = `Other users may be able to read the master key's file, ${file}.`;
      return { status: "warning", detail, remedy: "Give it mode 600." };
    }
  }
  const { length } = vault.secrets;
  const detail = `${count(length, "secret")}, under the master key in ${keySource(host).name}`;
  return { status: "ok", detail: length === 0 ? "empty" : detail };
}

export function examineGit(host: Host, root: string | undefined): Finding {
  const git = findGit(host, root);
  if (git) return { status: "ok", detail: git };
  const detail = "Git is not installed, so tracked files that match .gitignore count as ignored.";
  return { status: "warning", detail, remedy: "Install git." };
}
