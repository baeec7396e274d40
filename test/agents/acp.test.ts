import { subject } from "./subjects/acp.ts";
import { conformance } from "./support/conformance.ts";

conformance(subject);
