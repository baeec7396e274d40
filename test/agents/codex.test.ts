import { subject } from "./subjects/codex.ts";
import { conformance } from "./support/conformance.ts";

conformance(subject);
