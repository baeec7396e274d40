import { loopbackServer } from "./loopback.ts";

/**
 * The world outside a run: a server that its scripts may call. `answer(name, times)` may give a status to fail
 * with, or never answer.
 */
export async function effectsServer(world, answer = (_name, _times) => undefined) {
  const names = () => server.requests.map(({ url }) => url.slice(1));
  const times = (name) => names().filter((each) => each === name).length;
  const server = await loopbackServer(async ({ url }, response) => {
    const name = url.slice(1);
    response.writeHead((await answer(name, times(name))) ?? 200).end(`did ${name}`);
  });
  world.setPolicy({ network: { allow: [`127.0.0.1:${server.port}`] } });
  return {
    origin: server.origin,
    names,
    times,
    /** A step's body that has one effect. `name` may hold an expression. */
    does: (name, more = {}) => ({
      run: `curl -sSf "127.0.0.1:${server.port}/$NAME"`,
      env: { NAME: name },
      ...more,
    }),
  };
}
