import { expect, test } from "vitest";
import { findProvider } from "../../src/models/provider.ts";
import { expectProblem } from "../support/expectations.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { useProvider } from "../support/scripted-provider.ts";
import { teamServer } from "../support/team.ts";
import { refusal } from "../support/wire/common.ts";
import { writeFiles } from "../support/world.ts";

const APIS = [
  { api: "anthropic", model: "claude-sonnet-4-5" },
  { api: "openai-responses", model: "gpt-5.5" },
  { api: "openai-chat", model: "coder" },
];

/** The reply says that it was as long as its request allowed. */
const fillsItsCap =
  (step) =>
  (response, { body }) => {
    const [write, cap] = [response.write.bind(response), body.max_tokens ?? body.max_output_tokens];
    response.write = (text) => write(text.replace(/("(?:output|completion)_tokens"):\d+/g, `$1:${cap}`));
    return step;
  };

test("every protocol is served at the server's prices, and a reply that its cap cuts short ends as limit", async () => {
  const { server, world, keyFor, laptop } = await teamServer([]);
  for (const served of APIS) {
    const write = { name: "write_file", input: { path: "made.txt", content: "x" } };
    const provider = await useProvider(world, served, [{ text: "Hello." }, fillsItsCap({ call: write })]);
    const user = laptop(await keyFor(served.api));
    const { result, ofType } = await user.run([`--model=team/fake/${served.model}`, "Greet."]);
    expect(result, served.api).toMatchObject({ status: "completed", text: "Hello." });
    expect(ofType("model_call")[0].model).toBe(`team/fake/${served.model}`);
    expect(result.usage.cost_usd).toBeCloseTo(
      (result.usage.input_tokens + 10 * result.usage.output_tokens) / 1e6,
      9,
    );

    await server.ok("PATCH", `/api/people/${served.api}`, { daily_cost_usd: 0.05 });
    const cut = await user.run();
    expect([cut.code, cut.result.error.message], served.api).toEqual([
      4,
      expect.stringMatching(/says: .*cut short/),
    ]);
    expect([provider.requests.length, cut.ofType("tool_call")]).toEqual([2, []]);
  }
});

test("both sides' rules hold on every name, and a refusal or a server that is gone says so", async () => {
  const busy = (_request, response) =>
    void refusal(429, { error: { message: "Slow." } }, { "retry-after": "0" })(response);
  const script = [busy, DONE];
  const { server, world, model, keyFor, laptop } = await teamServer(script, {
    policy: { models: { deny: ["old"] } },
  });
  world.configure({ aliases: { fast: "fake/coder", old: "fake/coder" } });
  const user = laptop(await keyFor("alice", { daily_cost_usd: 5 }));
  const ending = async (...flags) => {
    const { code, stdout, stderr } = await user.paddock(["run", "--json", ...flags, "Go."]);
    return `${code} ${stdout}${stderr}`;
  };

  expect(await ending("--model", "team/old")).toMatch(/^3 .*says: .*old is denied.*the operator's policy/s);
  expect(await ending("--model", "team/absent/coder")).toMatch(/^2 .*does not serve the model absent.coder/s);
  user.setPolicy({ models: { deny: ["fake/*"] } });
  expect(await ending("--model", "team/fast")).toMatch(/^3 .*fake.coder is denied/s);
  user.setPolicy({ models: { allow: ["team/fake/*"] } });
  expect(await ending("--model", "team/fast", "--max-cost-usd", "0.0001")).toMatch(/^4 .*max_cost_usd/s);
  expect([model.requests, await user.json(["sessions", "list"])]).toEqual([[], [expect.anything()]]);
  expect(await ending("--model", "team/fast")).toMatch(/^0 .*is limiting requests/s);

  // The laptop still has the model in its cache, so it is the call that is refused.
  await server.ok("PUT", "/api/policy", { policy: { models: { allow: ["other/*"] } } });
  const refused = await user.run(["--model", "team/fast", "Go."]);
  expect([refused.code, refused.ofType("model_call").length, model.requests.length]).toEqual([3, 1, 2]);
  await server.ok("PUT", "/api/policy", { policy: {} });

  const { checks } = await user.json(["doctor"]);
  expect(checks.find(({ name }) => name === "team server")).toMatchObject({
    status: "ok",
    detail: expect.stringMatching(
      /as alice of project default, with .* of \$5.*: team.fake.coder, team.fast$/,
    ),
  });
  await server.stop();
  expect(await ending()).toMatch(/^1 .*team.*cannot be reached at http/s);
});

test("a server that goes away within a turn, or a missing key, says so and keeps the staged work", async () => {
  const script = [runs("echo kept > made.txt")];
  const { server, keyFor, laptop } = await teamServer(script, { settings: { drain_seconds: 1 } });
  script.push(() => void server.stop());
  const user = laptop(await keyFor("alice"));
  const { code, result } = await user.run();
  expect([code, result.error.message]).toEqual([1, expect.stringContaining(`reached at ${server.url}`)]);

  user.env.TEAM_KEY = "";
  expectProblem(await user.paddock(["run", "--resume", result.id, "Go on."]), 2, "Set TEAM_KEY");
  expect((await user.paddock(["apply"])).code).toBe(0);
  expect(user.read("made.txt")).toBe("kept\n");
});

test("an agent of another kind reaches the server through the laptop's gateway, and holds no key", async () => {
  const { server, model, keyFor, laptop } = await teamServer([DONE]);
  const key = await keyFor("alice");
  const user = laptop(key);
  const script = `env | rev; curl -sS "$OPENAI_BASE_URL/chat/completions" -H "Authorization: Bearer $OPENAI_API_KEY" \\
    -d '{"model":"coder","stream":true,"messages":[{"role":"user","content":"Hello."}]}'`;
  writeFiles(user.home, {
    "agents/default.yaml": JSON.stringify({ runtime: "command", command: ["sh", "-c", script] }),
  });

  const { result } = await user.run();
  expect(result).toMatchObject({
    status: "completed",
    text: expect.stringContaining("[DONE]"),
    usage: { output_tokens: 10 },
  });
  const seen = [...result.text].reverse().join("");
  expect(seen).toContain("OPENAI_API_KEY=");
  expect(seen).not.toContain(key);

  await server.ok("PATCH", "/api/people/alice", { daily_cost_usd: 0.0001 });
  const stopped = await user.run();
  expect([stopped.code, stopped.result.error.message]).toEqual([
    4,
    expect.stringContaining("the cap of alice"),
  ]);
  expect(model.requests.length).toBe(1);
});

test("a person's key goes over plain HTTP only to loopback, and no vendor's key goes to a server", () => {
  const find = (base_url, name = "team") =>
    findProvider(
      name,
      { providers: { [name]: { api: "paddock", base_url } } },
      { env: { OPENAI_API_KEY: "sk-own" } },
    );
  for (const url of ["http://paddock.example.com", "http://10.0.0.5:8080", "HTTP://127.0.0.1.example.com"]) {
    expect(() => find(url), url).toThrow("plain http");
  }
  for (const url of [
    "https://paddock.example.com",
    "http://127.0.0.1:1",
    "http://localhost:1",
    "http://[::1]:1",
  ]) {
    expect(find(url, "openai")).toMatchObject({ baseUrl: url, key: undefined, isOwnServer: false });
  }
});
