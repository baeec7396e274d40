import { codeModeSubject } from "./subjects/codex.ts";
import { conformance } from "./support/conformance.ts";

conformance(codeModeSubject);
