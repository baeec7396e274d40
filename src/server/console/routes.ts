import { CONSOLE_PATH } from "../../app/access/console-url.ts";
import { addRoute, type Routes } from "../add-route.ts";
import type { Exchange, ServerParts } from "../exchange.ts";
import { ownApi } from "../own/protocol.ts";
import { ConsoleFiles } from "./assets.ts";
import { answerSignIn, answerSignOut, SIGN_IN_ROUTE, SIGN_OUT_ROUTE } from "./sign-in.ts";

type Answer = (parts: ServerParts, exchange: Exchange, path: string) => Promise<void>;

/** The console's own routes. All else that it does, it does through the API. */
export function addConsoleRoutes(routes: Routes): void {
  const add = (method: "GET" | "POST", route: string, answer: Answer) =>
    addRoute(routes, method, route, (exchange, { path }) =>
      exchange.keyless(ownApi, (parts) => answer(parts, exchange, path)),
    );
  const files = new ConsoleFiles();
  add("GET", "/", leadToConsole);
  add("GET", "/console", leadToConsole);
  add("GET", `${CONSOLE_PATH}*`, async (_, { request, response }, path) =>
    files.send(path, request, response),
  );
  add("POST", SIGN_IN_ROUTE, answerSignIn);
  add("POST", SIGN_OUT_ROUTE, answerSignOut);
}

const leadToConsole: Answer = async (_, { response }) => {
  response.writeHead(302, { location: CONSOLE_PATH, "content-length": 0 }).end();
};
