// What the trials put around the part that keeps a limit.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { PassThrough } from "node:stream";
import { onTestFinished } from "vitest";
import { openApp } from "../../../src/app/app.ts";
import { describeHost } from "../../../src/base/host.ts";
import { Redactor } from "../../../src/base/redactor.ts";
import { Session } from "../../../src/sessions/session.ts";
import { World } from "../../support/world.ts";

export const redactor = new Redactor();
export const never = () => new Promise(() => {});
export const unaborted = () => new AbortController().signal;

export async function openedApp(world = new World(), warn = (_message) => {}) {
  const app = await openApp(describeHost(world.env, world.project), warn);
  onTestFinished(() => app.store.destroy());
  return app;
}

export async function newSession(app, about = {}) {
  const session = await Session.create(app, { project: app.host.cwd, kind: "agent", title: "", ...about });
  onTestFinished(() => session.release());
  return session;
}

/** A log that keeps only what people are told. */
export function noticeLog() {
  const notices = [];
  return {
    redactor,
    notices,
    warn: (message) => notices.push(message),
    append: ({ type, message }) => type === "notice" && notices.push(message),
    subscribe: () => () => {},
    flush: async () => {},
  };
}

/** It has room for more than a remote tool may give. */
export function toolContextWith(dialler = undefined) {
  const network = { dialler: () => dialler, parts: { log: noticeLog(), signal: unaborted() } };
  return { network, outputBytesMax: 2 ** 21 };
}

/** A sandbox whose attached program the test plays, on the streams. */
export function playedSandbox() {
  const attached = { stdin: new PassThrough(), stdout: new PassThrough(), stderr: new PassThrough() };
  const { promise: exited, resolve: exit } = deferred();
  return { attached, request: () => exited, exit, close: async () => {} };
}

export function deferred() {
  let resolve = () => {};
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

/** A loopback port whose connections are handed to `accept`, as those from a sandbox are. */
export async function doorTo(accept) {
  const server = createServer((socket) => accept(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

export async function connectTo(port) {
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  return socket;
}

/** The first line of the answer to `request`. Nothing, if the connection closes first. */
export function statusLineOf(socket, request) {
  return new Promise((resolve) => {
    socket.once("data", (chunk) => resolve(String(chunk).split("\r\n")[0]));
    socket.once("close", () => resolve(undefined));
    if (socket.destroyed) resolve(undefined);
    else socket.write(request);
  });
}

/** Whether the last of so many connections is answered. */
export async function servesConnections(count, port) {
  for (let opened = 1; opened < count; opened++) await connectTo(port);
  return (await statusLineOf(await connectTo(port), "GET / HTTP/1.1\r\nhost: a\r\n\r\n")) !== undefined;
}
