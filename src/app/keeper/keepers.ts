import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import type { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import * as z from "zod";
import { errorCode, PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { builtFile } from "../../base/installation.ts";
import { Problem } from "../../base/problem.ts";
import type { Operation } from "../api/operation.ts";
import { SANDBOX_OPERATIONS } from "../api/sandboxes.ts";
import { withApp } from "../app.ts";
import { sweepSandboxes, whyGone } from "../sandboxes/gone.ts";
import { localCaller } from "../service/local.ts";
import { failureSchema, KeeperSockets } from "./sockets.ts";

const report = z.union([z.object({ id: z.string() }), z.object({ warning: z.string() }), failureSchema]);
export type KeeperReport = z.output<typeof report>;

const CANCELLED = new PaddockError("cancelled", "Cancelled.", "The sandbox lives on, if it had started.");

interface Input {
  params?: object;
  query?: object;
  body?: object;
  content?: Readable;
}

/** The command line's way to its sandboxes. */
export class Keepers {
  readonly #sockets: KeeperSockets;

  constructor(
    private readonly host: Host,
    private readonly warn: (message: string) => void,
    private readonly signal?: AbortSignal,
  ) {
    this.#sockets = new KeeperSockets(host);
  }

  /** The keeper has this process's folder, variables and `--trust`, and so its policy and its keys. */
  async create(wanted: object) {
    const { cwd, env, trust } = this.host;
    const args = [builtFile("paddock.cjs"), "sandbox", "keep", ...(trust ? ["--trust", trust.hash] : [])];
    const keeper = spawn(process.execPath, args, {
      cwd,
      env,
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    const stop = () => keeper.kill();
    this.signal?.addEventListener("abort", stop);
    const id = await new Promise<string>((resolve, reject) => {
      const died = new PaddockError(
        "failed",
        "The sandbox's keeper ended at its start.",
        "Run `paddock doctor`.",
      );
      keeper.on("error", reject).on("close", () => reject(this.signal?.aborted ? CANCELLED : died));
      keeper.on("message", (message) => {
        const told = report.parse(message);
        if ("id" in told) resolve(told.id);
        else if ("warning" in told) this.warn(told.warning);
        else reject(new Problem(told.code, told.message, told.remedy));
      });
      keeper.send(wanted);
    }).finally(() => {
      this.signal?.removeEventListener("abort", stop);
      if (keeper.connected) keeper.disconnect();
      keeper.unref();
    });
    return this.call(id, SANDBOX_OPERATIONS.getSandbox);
  }

  async list() {
    const read = (id: string) =>
      this.call(id, SANDBOX_OPERATIONS.getSandbox).catch((error) => {
        // One that is being cleared away is still held, but no longer listens.
        if (error instanceof Problem && ["not_found", "busy"].includes(error.code)) return [];
        throw error;
      });
    const all = (await Promise.all(this.#sockets.ids.map(read))).flat();
    return all.sort((a, b) => a.created_at.localeCompare(b.created_at));
  }

  async call<Result extends z.ZodType | undefined>(
    id: string,
    operation: Pick<Operation, "method" | "path"> & { result?: Result },
    input: Input = {},
  ): Promise<z.output<Result>> {
    const value = await json(this.read(id, operation, input));
    return operation.result?.parse(value) as z.output<Result>;
  }

  /** The body of a reply. */
  async *read(
    id: string,
    operation: Pick<Operation, "method" | "path">,
    input: Input,
  ): AsyncGenerator<Buffer> {
    try {
      yield* await this.#open(id, operation, input);
    } catch (error) {
      throw this.signal?.aborted ? CANCELLED : error;
    }
  }

  async #open(
    id: string,
    { method, path }: Pick<Operation, "method" | "path">,
    input: Input,
  ): Promise<Readable> {
    if (!this.#sockets.ids.includes(id)) throw await this.#whyGone(id);
    const { params, query = {}, body = {}, content } = input;
    const asking = encodeURIComponent(JSON.stringify({ method, path, params: { id, ...params }, query }));
    const socketPath = this.#sockets.pathOf(id);
    const sent = request({
      socketPath,
      method: "POST",
      path: `/${asking}`,
      agent: false,
      signal: this.signal,
    });
    if (content) content.pipe(sent);
    else sent.end(JSON.stringify(body));
    const [response] = (await once(
      sent.on("error", () => {}),
      "response",
    ).catch(async (error) => {
      if (this.signal?.aborted) throw CANCELLED;
      if (errorCode(error) === "ECONNREFUSED") rmSync(socketPath, { force: true });
      throw await this.#whyGone(id);
    })) as [IncomingMessage];
    if (response.statusCode === 200) return response;
    const { code, message, remedy } = failureSchema.parse(await json(response));
    throw new Problem(code, message, remedy);
  }

  #whyGone(id: string): Promise<Problem> {
    return withApp(this.host, this.warn, async (app) => {
      await sweepSandboxes(app);
      return whyGone({ app }, localCaller(), id);
    });
  }
}
