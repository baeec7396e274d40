import { subject } from "./subjects/claude-code.ts";
import { conformance } from "./support/conformance.ts";

conformance(subject);
