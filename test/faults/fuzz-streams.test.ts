import { expect, test } from "vitest";
import { fuzzerOf } from "./fuzz/harness.ts";

const fuzz = fuzzerOf("streams.ts");

test.for([
  ["guest", "each request gets a valid answer or a known error, however the bytes are cut"],
  ["largestGuestMessage", "it is refused before it can fill the host's memory"],
  ["dribbledLine", "a line that comes a byte at a time costs little more than its length"],
  ["messages", "any reply can be charged, and alike however it is cut"],
  ["responses", "any reply can be charged, and alike however it is cut"],
  ["chat", "any reply can be charged, and alike however it is cut"],
  ["bedrock", "frames give whole events or an error, however they are cut"],
  ["events", "the native loop gets the same events however they are cut"],
  ["e2bFrame", "it gives what its JSON says, and a wrong head is refused"],
  ["e2bUpload", "a form ends, with files that were in it or with a refusal"],
  ["clientHello", "the name is the same however it is cut, and no byte is lost"],
])("%s: %s", async ([target]) => {
  expect((await fuzz(target)).accepted).toBeGreaterThan(0);
});
