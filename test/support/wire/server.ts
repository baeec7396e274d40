import { loopbackServer } from "../loopback.ts";
import { refusal } from "./common.ts";

const NO_MORE_STEPS = refusal(400, { error: { message: "The script has no more steps." } });

/** Gives one step of the script to each request: a reply in this wire format, or a function that answers. */
export function wireServer(wire, script) {
  return loopbackServer((request, response, index) => {
    const step = script[index] ?? NO_MORE_STEPS;
    return typeof step === "function" ? step(response, request) : wire.stream(response, step, request);
  });
}

export function withRetryAfter(value, refuse) {
  return (response) => refuse(response.setHeader("retry-after", value));
}
