import { InvalidArgumentError } from "commander";
import type { Publication } from "../gateway/network.ts";
import { PORT_MAX, portOf } from "../policy/network/patterns.ts";

export function publications(text: string, earlier: Publication[] = []): Publication[] {
  const [hostPort = 0, port = hostPort, ...more] = text.split(":").map(portOf);
  if (hostPort === 0 || port === 0 || more.length > 0) {
    throw new InvalidArgumentError(
      `Give PORT or HOST_PORT:PORT, each from 1 to ${PORT_MAX}, such as 3000 or 8080:3000. It opens on 127.0.0.1 only.`,
    );
  }
  if (earlier.some((each) => each.hostPort === hostPort)) {
    throw new InvalidArgumentError(`The host's port ${hostPort} is given twice.`);
  }
  return [...earlier, { port, hostPort }];
}
