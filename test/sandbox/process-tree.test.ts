import { expect, test, vi } from "vitest";
import * as processes from "../../src/base/processes.ts";
import { killTree } from "../../src/sandbox/process-tree.ts";

test("a tree that cannot be listed loses its group, and does not pass for ended", () => {
  const signalProcess = vi.spyOn(processes, "signalProcess").mockImplementation(() => {});
  vi.spyOn(processes, "runningProcesses").mockImplementation(() => {
    throw new Error("EMFILE");
  });
  expect(() => killTree({ pid: 4242, job: "job" })).toThrow("EMFILE");
  expect(signalProcess.mock.calls).toEqual([[-4242, "SIGKILL"]]);
});
