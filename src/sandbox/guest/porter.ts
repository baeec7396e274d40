// The first program in a container. It gives the command what an engine cannot carry in: its variables, doors
// and attached streams. Like the guest, it holds no authority.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer, Server, type Socket } from "node:net";
import { signalProcess } from "../../base/processes.ts";
import { CONTROL_SOCKET, LINK_FOLDER, NO, type Order, STREAM_SOCKETS, YES } from "../container/orders.ts";
import { exitCodeOf, KILLED_EXIT_CODE } from "../exit-code.ts";
import { lineReader } from "../lines.ts";
import { splice } from "../splice.ts";

// Commands stop their servers with `pkill node`.
process.title = "paddock-porter";
// This signal would open Node's debugger to any command.
process.on("SIGUSR1", () => {});

let command: ChildProcess;

function dialHost(name: string): Socket {
  return connect({ path: `${LINK_FOLDER}/${name}`, allowHalfOpen: true });
}

async function start({ argv, cwd, env, channel, attached }: Extract<Order, { kind: "start" }>) {
  const streams = attached ? STREAM_SOCKETS.map((name) => dialHost(name).pause()) : [];
  await Promise.all(streams.map((stream) => once(stream, "connect")));
  // Through the shell's `exec`, a missing program exits 127.
  command = spawn("/bin/sh", ["-c", 'exec "$@"', "sh", ...argv], {
    cwd,
    env,
    stdio: [0, 1, 2, "ignore", "ignore", channel ? "ipc" : "ignore", ...streams],
    detached: true,
  });
  await once(command, "spawn");
  for (const stream of streams) stream.destroy();
  command.on("exit", (code, signal) => process.exit(exitCodeOf(code, signal)));
}

async function openDoor({ place, socket }: Extract<Order, { kind: "door" }>) {
  command.send(place);
  const [, listener] = await once(command, "message");
  if (!(listener instanceof Server)) throw new Error("nothing can listen there");
  const options = { allowHalfOpen: true, noDelay: true };
  createServer(options, (visitor) => splice(visitor, dialHost(socket)))
    .on("error", () => {})
    .listen(listener);
}

function answer(work: Promise<void>): void {
  work.then(
    () => control.write(YES),
    () => control.write(NO),
  );
}

function obey(line: string): void {
  const order: Order = JSON.parse(line);
  if (order.kind === "start") answer(start(order));
  else if (order.kind === "door") answer(openDoor(order));
  else if (order.kind === "signal") signalProcess(-(command.pid as number), order.signal);
  else if (command.connected) command.disconnect();
}

function stop(): never {
  process.exit(KILLED_EXIT_CODE);
}

const control = dialHost(CONTROL_SOCKET);
control.on("data", lineReader(Number.POSITIVE_INFINITY, obey, stop));
// The host has killed the sandbox, or has died.
control.on("end", stop).on("error", stop);
