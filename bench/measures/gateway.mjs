// What the model gateway adds to a reply's first byte, and Paddock's memory while a long reply passes.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { cli } from "../../scripts/setup.mjs";
import { streamOf, withServer } from "../support/model.mjs";
import { peakResidentMb, whileSampling } from "../support/proc.mjs";
import { smallProject } from "../support/projects.mjs";
import { interleave, median } from "../support/rounds.mjs";
import { runNode } from "../support/run.mjs";
import { newPaddockUser, newUser } from "../support/user.mjs";

const CLIENT = "client.cjs";
const REPORT = "replies.json";
const REQUESTS = 100;
/** An agent's first request, and one late in a long conversation. */
const REQUEST_BYTES = [50_000, 500_000];
const [START, DELTA, ...END] = String(streamOf([{ content: "Some more words. " }], "stop")).split(
  /(?<=\n\n)/,
);
/** A stream ends after it begins. */
const REPLY_MS = 5;
/** Keeping the stream even once would about double it. */
const FLAT_RATIO = 1.25;

export async function measure(bench) {
  const client = readFileSync(new URL("../peers/gateway-client.cjs", import.meta.url));
  const cwd = smallProject(bench, { [CLIENT]: client });
  const rows = [];
  for (const bytes of REQUEST_BYTES) rows.push(await firstByte(bench, cwd, bytes));
  return [...rows, await memory(bench, cwd, 100, 10), await memory(bench, cwd, 240, 100)];
}

function answering(reply) {
  return (request, response) =>
    request.resume().on("end", () => reply(response.writeHead(200, { "content-type": "text/event-stream" })));
}

function governedUser(bench, baseUrl, args) {
  const agent = { runtime: "command", command: [process.execPath, ...args] };
  return newPaddockUser(bench, { baseUrl }, { governed: true, agent });
}

async function repliesOf(args, options) {
  const file = join(options.cwd, REPORT);
  await runNode(args, options);
  const replies = JSON.parse(readFileSync(file, "utf8"));
  rmSync(file);
  return replies;
}

const GOVERNED = [cli, "run", "--in-place", "Ask."];

function firstByte(bench, cwd, requestBytes) {
  return withServer(answering(shortReply), async (baseUrl) => {
    const args = [CLIENT, String(REQUESTS), String(requestBytes), REPORT];
    const governed = { cwd, env: governedUser(bench, baseUrl, args) };
    const direct = { cwd, env: { ...newUser(bench), OPENAI_BASE_URL: baseUrl } };
    const typical = (replies) => median(replies.map(({ firstByteMs }) => firstByteMs));
    const contenders = {
      paddock: async () => typical(await repliesOf(GOVERNED, governed)),
      peer: async () => typical(await repliesOf(args, direct)),
    };
    const name = `gateway, first byte after a ${requestBytes / 1000} KB request`;
    const results = await interleave(contenders, { rounds: 5 });
    return { name, unit: "ms", ...results, peerName: "no gateway", target: { above: 3 } };
  });
}

function shortReply(response) {
  response.write(START + DELTA);
  setTimeout(() => response.end(END.join("")), REPLY_MS);
}

function* longReply(megabytes) {
  const block = Buffer.from(DELTA.repeat(Math.ceil(100_000 / DELTA.length)));
  yield START;
  for (let count = 0; count < megabytes * 10; count++) yield block;
  yield* END;
}

function memory(bench, cwd, larger, smaller) {
  let megabytes = 0;
  return withServer(
    answering((response) => Readable.from(longReply(megabytes)).pipe(response)),
    async (baseUrl) => {
      const env = governedUser(bench, baseUrl, [CLIENT, "1", "1000", REPORT]);
      const peakAt = async (size) => {
        megabytes = size;
        let peak = 0;
        const sample = (pid) => {
          peak = Math.max(peak, peakResidentMb(pid));
        };
        const [{ bytes }] = await whileSampling(sample, (onSpawn) =>
          repliesOf(GOVERNED, { cwd, env, onSpawn }),
        );
        if (bytes < size * 1e6) throw new Error(`Only ${bytes} bytes of ${size} MB arrived.`);
        return peak;
      };
      const results = await interleave(
        { paddock: () => peakAt(larger), peer: () => peakAt(smaller) },
        { rounds: 3 },
      );
      const name = `gateway, memory on a ${larger} MB stream`;
      return {
        name,
        unit: "MB",
        ...results,
        peerName: `a ${smaller} MB stream`,
        target: { ratio: FLAT_RATIO },
      };
    },
  );
}
