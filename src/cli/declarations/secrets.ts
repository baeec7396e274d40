import type { Command } from "commander";
import type { Perform } from "./common.ts";

export function addSecrets(_program: Command, _perform: Perform): void {}
