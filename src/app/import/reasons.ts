// Why something is not imported, where Claude Code and Codex have the same reason.
export const HOLDS_CREDENTIAL = "It seems to hold a credential.";
export const HOOKS_DIFFER = "Paddock's hooks get other input, answer in another way, and run in a sandbox.";
export const MODELS_DIFFER = "Set model in the agent's file, as PROVIDER/MODEL.";
export const NO_SUCH_MODE = "Paddock has no such mode.";
export const NO_SUCH_SETTING = "Paddock has no such setting.";
export const SWITCHED_OFF = "It is switched off.";
