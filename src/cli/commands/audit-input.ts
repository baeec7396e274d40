import { fstatSync } from "node:fs";
import { LIMITS } from "../../base/limits.ts";

/** What is on stdin, without taking any of it. `silent` is a pipe that is open, and on which nothing has come. */
export async function peekAtStdin(): Promise<"data" | "nothing" | "silent"> {
  const stats = fstatSync(0);
  if (stats.isFile()) return "data";
  if (!stats.isFIFO() && !stats.isSocket()) return "nothing";
  const { stdin } = process;
  const found = await new Promise<"data" | "nothing" | "silent">((resolve) => {
    // After a stall the timer fires first, so what has arrived meanwhile gets a turn.
    const timer = setTimeout(() => setImmediate(resolve, "silent"), LIMITS.exportWaitSeconds * 1000);
    const settle = () => {
      clearTimeout(timer);
      resolve(stdin.readableLength > 0 ? "data" : "nothing");
    };
    stdin.once("readable", settle).once("error", settle);
  });
  if (found !== "data") stdin.destroy();
  return found;
}
