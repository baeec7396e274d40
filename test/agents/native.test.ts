import { subject } from "./subjects/native.ts";
import { conformance } from "./support/conformance.ts";

conformance(subject);
