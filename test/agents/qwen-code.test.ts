import { subject } from "./subjects/qwen-code.ts";
import { conformance } from "./support/conformance.ts";

conformance(subject);
