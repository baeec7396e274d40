import { mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../../scripts/chromium.mjs";
import { removeTree } from "../../src/base/state-files.ts";
import { eventually } from "./processes.ts";
import { TOKEN } from "./server.ts";

declare const axe: typeof import("axe-core");

export const WIDE = { width: 1280, height: 800 };
export const NARROW = { width: 375, height: 740 };

const home = mkdtempSync(join(tmpdir(), "paddock-browser-"));
let launching: ReturnType<typeof launchChromium> | undefined;
afterAll(async () => {
  await (await launching)?.close();
  await eventually(() => removeTree(home));
});

/**
 * A new browser profile, with one tab. Its test fails if the page throws, breaks its content security policy, or
 * asks anything of a host other than `url`'s.
 */
export async function newTab(url, options = {}) {
  launching ??= launchChromium(home);
  const context = await (await launching).newContext({ viewport: WIDE, baseURL: url, ...options });
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`A dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => new URL(request.url()).origin === url || faults.push(request.url()));
  page.on(
    "console",
    (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return Object.assign(page, { faults });
}

export async function typeKey(page, key) {
  await page.getByLabel("Key", { exact: true }).fill(key);
  await press(page, "Sign in");
}

/** The console at `path`, signed in to as a person does it. */
export async function openConsole({ url }, path = "/", { key = TOKEN, ...options } = {}) {
  const page = await newTab(url, options);
  await page.goto(`/console${path}`);
  await typeKey(page, key);
  await page.locator(".shell").waitFor();
  return page;
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const press = (within, name) => button(within, name).click();
export const follow = (within, name) => within.getByRole("link", { name }).first().click();

/** Waits until the page, or a part of it, has these words. */
export function shows(within, words) {
  const part = "goto" in within ? within.locator("body") : within;
  return eventually(async () => expect(await part.textContent()).toMatch(words));
}

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** Runs in the page. A rule's impact is fixed, so the slight ones need not run. */
function runAxe() {
  const slight = axe._audit.rules.filter(({ impact }) => impact === "minor" || impact === "moderate");
  const rules = Object.fromEntries(slight.map(({ id }) => [id, { enabled: false }]));
  return axe.run({ rules, resultTypes: ["violations"], preload: false }).then(({ violations }) => violations);
}

/** What axe rates serious or critical. */
export async function seriousFaults(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(`(() => { ${AXE}\n})(); 0`);
  const violations = await page.evaluate(runAxe);
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes: [first] }) => `${id}: ${first.html} ${first.failureSummary}`);
}

/** With PADDOCK_TEST_SCREENSHOTS=FOLDER, keeps a picture for a person to look at. */
export async function photograph(page, name) {
  const folder = process.env.PADDOCK_TEST_SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}
