import { subject as acp } from "./acp.ts";
import { subject as claudeCode } from "./claude-code.ts";
import { subject as codex } from "./codex.ts";
import { subject as native } from "./native.ts";
import { subject as qwenCode } from "./qwen-code.ts";

export const SUBJECTS = [native, codex, claudeCode, qwenCode, acp];
