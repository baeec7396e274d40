import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { startWithDoors } from "../../src/sandbox/doors.ts";

test("the turn's signal ends the wait for a doorman that never answers", async () => {
  const child = spawn("sleep", ["100"], { stdio: ["ignore", "ignore", "ignore", "ipc"] });
  const running = { child, exited: once(child, "exit"), kill: () => child.kill("SIGKILL") };
  const turn = new AbortController();
  const doors = [{ address: "127.0.0.1", port: 0, onConnection() {} }];
  const starting = startWithDoors({ start: async () => running }, { mounts: [] }, [], doors, turn.signal);
  setImmediate(() => turn.abort(new Error("Cancelled.")));
  await expect(starting).rejects.toThrow("Cancelled.");
  expect(child.signalCode).toBe("SIGKILL");
});
