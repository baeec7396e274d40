import { expect, test } from "vitest";
import { useCommand } from "../support/command-agent.ts";
import { billed, useProvider } from "../support/scripted-provider.ts";
import { World } from "../support/world.ts";

const CHAT = { api: "openai-chat", model: "coder" };
const CLIENT = `
const { OPENAI_BASE_URL, OPENAI_API_KEY, OPENAI_MODEL } = process.env;
const fs = require("node:fs");
const messages = [{ role: "user", content: fs.readFileSync("/dev/stdin", "utf8") }];
fetch(OPENAI_BASE_URL + "/chat/completions", {
  method: "POST",
  headers: { authorization: "Bearer " + OPENAI_API_KEY, "content-type": "application/json" },
  body: JSON.stringify({ model: OPENAI_MODEL, stream: true, messages }),
}).then((response) => response.text()).then((stream) => {
  const text = [...stream.matchAll(/"content":"(.*?)"/g)].map((match) => match[1]).join("");
  fs.appendFileSync("answers.txt", text + "\\n");
  fs.writeFileSync("/dev/stdout", [text, ...process.argv.slice(2)].join(" "));
});`;

test.each([[[]], [["--no-sandbox"]]])(
  "a program gets the prompt and a metered model, and each turn retells the last %j",
  async (flags) => {
    const world = new World({ "client.cjs": CLIENT });
    useCommand(world, ["node", "client.cjs"], { instructions: "Be brief.", extra_args: ["-x", "$HOME"] });
    const provider = await useProvider(world, CHAT, [{ text: "Blue." }, { text: "Red." }]);
    const first = await world.run([...flags, "Name a colour."]);
    expect(first.result).toMatchObject({ status: "completed", text: "Blue. -x $HOME" });
    expect(provider.requests[0].body.messages[0].content).toBe("Be brief.\n\nName a colour.");
    expect(first.result.usage).toMatchObject(billed(CHAT.api));

    const second = await world.run([...flags, "--resume", first.result.id, "--apply", "Another."]);
    expect(second.code).toBe(0);
    const retold = provider.requests[1].body.messages[0].content;
    expect(retold).toMatch(/^Be brief.*<user>\nName a colour.*<assistant>\nBlue.*Now:\nAnother\.$/s);
    expect(world.read("answers.txt")).toBe("Blue.\nRed.\n");
  },
);
