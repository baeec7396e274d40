import type { Command } from "commander";
import type { Perform } from "./common.ts";

export function addAudit(_program: Command, _perform: Perform): void {}
