// Making pages with the debug build of `waylay`, and opening them in headless Chromium.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = resolve(import.meta.dirname, "../../..");
const BUILT = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug");

/** Where logs and pages go. */
export const SCRATCH = mkdtempSync(join(tmpdir(), "waylay-page-"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true }));

/** Runs a program of the build in the scratch folder. @param {string} program @param {string[]} words */
export function run(program, ...words) {
  const ran = spawnSync(join(BUILT, program), words, { cwd: SCRATCH, encoding: "utf8" });
  if (ran.status !== 0 && ran.status !== 1) throw ran.error ?? new Error(ran.stderr);
  return ran.stdout;
}

/** Writes `NAME.waylog` and `NAME.html`. @param {string} name @param {string} scenario @param {string[]} flags */
export function view(name, scenario, ...flags) {
  run("waylay", "run", resolve(ROOT, scenario), "--log", `${name}.waylog`, ...flags);
  run("waylay", "view", `${name}.waylog`, "-o", `${name}.html`);
}

/** Chromium is looked for in `$CHROMIUM`, and then on the path. */
export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = folders.map((folder) => join(folder, "chromium")).find(existsSync);
  const executablePath = process.env.CHROMIUM ?? found;
  if (!executablePath) throw new Error("install chromium, or set CHROMIUM to its path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Opens a page of the scratch folder. `troubles` gathers its console errors and its requests.
 * @param {import("playwright-core").Browser} browser
 * @param {string} file
 * @param {import("playwright-core").BrowserContextOptions} options
 */
export async function open(browser, file, hash = "", options = {}) {
  const viewport = { width: 1440, height: 900 };
  const page = await browser.newPage({ viewport, reducedMotion: "reduce", ...options });
  const address = pathToFileURL(join(SCRATCH, file)).href;
  /** @type {string[]} */
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(`${error.stack}`));
  page.on("console", (message) => troubles.push(message.text()));
  page.on("request", (request) => request.url() !== address && troubles.push(request.url()));
  await page.goto(address + hash);
  await page.waitForSelector("header").catch((error) => {
    throw new Error(`${error}\n${troubles.join("\n")}`);
  });
  await drawn(page);
  return { page, troubles };
}

/** Waits until the page has drawn what it was last told to. @param {import("playwright-core").Page} page */
export function drawn(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}
