import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/** The network between one process and the database at `target`. Give the process its `url`. */
export async function databaseRelay(target) {
  const relay = await relayTo(new URL(target).port);
  const url = Object.assign(new URL(target), { host: relay.address, search: "?sslmode=disable" });
  return { ...relay, url: url.href };
}

/** A way to a service on a loopback port, which a test can break. It listens at `address`. */
export async function relayTo(port) {
  const links = new Set();
  let trap = null;
  let isDown = false;
  const server = createServer({ noDelay: true }, (client) => {
    if (isDown) return void client.destroy();
    const upstream = connect({ port: Number(port), host: "127.0.0.1", noDelay: true });
    const link = { isSilent: false, cut: () => void [client, upstream].map((socket) => socket.destroy()) };
    links.add(link);
    let onReply = null;
    client.on("data", (chunk) => {
      if (link.isSilent) return;
      if (trap?.pattern.test(String(chunk))) {
        const { lost, sprung } = trap;
        trap = null;
        const spring = () => {
          relay.down();
          sprung();
        };
        if (lost === "request") return spring();
        onReply = spring;
      }
      upstream.write(chunk);
    });
    upstream.on("data", (chunk) => (onReply ? onReply() : link.isSilent || client.write(chunk)));
    client.on("error", () => {}).on("close", () => link.isSilent || upstream.destroy());
    upstream.on("error", () => {}).on("close", () => link.isSilent || client.end());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const relay = {
    address: `127.0.0.1:${server.address().port}`,
    down() {
      isDown = true;
      for (const link of links) link.cut();
      links.clear();
    },
    up() {
      isDown = false;
    },
    /** The connections that there are pass nothing more, and neither end is told. */
    silence() {
      for (const link of links) link.isSilent = true;
    },
    /** Goes down at the next statement that matches. What is `lost` is that "request", or only its "reply". */
    downAt: (pattern, lost) =>
      new Promise((sprung) => {
        trap = { pattern, lost, sprung };
      }),
  };
  onTestFinished(() => {
    relay.down();
    server.close();
  });
  return relay;
}
