// A large download by curl: inside a sandbox through the proxy, and on the host directly. The times are curl's own.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { cli } from "../../scripts/setup.mjs";
import { requireProgram } from "../support/programs.mjs";
import { smallProject } from "../support/projects.mjs";
import { interleave } from "../support/rounds.mjs";
import { runNode } from "../support/run.mjs";
import { newUser } from "../support/user.mjs";

const MEBIBYTES = 1024;
const BLOCK = Buffer.alloc(1024 * 1024, "paddock");

async function serve(_request, response) {
  response.writeHead(200, { "content-length": MEBIBYTES * BLOCK.length });
  for (let sent = 0; sent < MEBIBYTES; sent++) if (!response.write(BLOCK)) await once(response, "drain");
  response.end();
}

export async function measure(bench) {
  requireProgram("curl", bench.path, "The download");
  const server = createServer(serve);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const policy = join(bench.folder, "policy.yaml");
  // With no single port in the rule nothing is forwarded, so the proxy is the only way.
  writeFileSync(policy, 'network: { allow: ["127.0.0.1:*"] }\n');
  const options = { cwd: smallProject(bench), env: newUser(bench) };
  const curl = [
    ...["curl", "--silent", "--fail", "--output", "/dev/null", "--noproxy", ""],
    ...[
      "--write-out",
      "%{stderr}%{size_download} %{time_total}",
      `http://127.0.0.1:${server.address().port}/`,
    ],
  ];
  const exec = [cli, "exec", "--policy", policy];
  const download = (args) => async () => {
    const { stderr } = await runNode(args, options);
    const [, bytes, seconds] = /(\d+) ([\d.]+)$/.exec(stderr) ?? [];
    if (Number(bytes) !== MEBIBYTES * BLOCK.length) throw new Error(`The download fell short: ${stderr}`);
    return Number(seconds) * 1000;
  };

  try {
    const contenders = {
      direct: download([...exec, "--no-sandbox", "--", ...curl]),
      HTTP: download([...exec, "--", ...curl]),
      CONNECT: download([...exec, "--", ...curl, "--proxytunnel"]),
    };
    const { direct, ...proxied } = await interleave(contenders, { rounds: 7 });
    return Object.entries(proxied).map(([way, paddock]) => ({
      name: `1 GiB through the proxy, ${way}`,
      unit: "ms",
      paddock,
      peer: direct,
      peerName: "curl, directly",
      target: { ratio: 2 },
    }));
  } finally {
    server.closeAllConnections();
    server.close();
  }
}
