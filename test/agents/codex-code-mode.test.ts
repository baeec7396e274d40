import { describe } from "vitest";
import { codeModeSubject } from "./subjects/codex.ts";
import { toolCalls } from "./support/conformance.ts";

// The rest of the suite is the same for each of Codex's models.
describe(codeModeSubject.name, () => toolCalls(codeModeSubject));
