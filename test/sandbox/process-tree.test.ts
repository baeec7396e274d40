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

test("a session that has taken an ended command's pid is left alone", () => {
  const signalProcess = vi.spyOn(processes, "signalProcess").mockImplementation(() => {});
  const inSession = (pid: number) => ({
    ...processes.processFacts(process.pid),
    pid,
    parentPid: 1,
    sessionId: 4242,
  });
  const running = vi.spyOn(processes, "runningProcesses");
  vi.spyOn(processes, "variableReader").mockReturnValue(() => undefined);
  const killedAmong = (pids: number[], hasEnded: boolean) => {
    signalProcess.mockClear();
    running.mockReturnValue(pids.map(inSession));
    killTree({ pid: 4242, job: "job", hasEnded });
    return signalProcess.mock.calls.filter(([, signal]) => signal === "SIGKILL").map(([pid]) => pid);
  };
  expect(killedAmong([4242, 4243], true)).toEqual([]);
  expect(killedAmong([4242, 4243], false)).toEqual([4242, 4243]);
  expect(killedAmong([4243], true)).toEqual([4243]);
});
