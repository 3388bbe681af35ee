// Measures the page of a long run: its size, how soon it opens, and how fast it scrubs.

import { statSync } from "node:fs";
import { join } from "node:path";
import { SCRATCH, launch, open, view } from "./browser.js";

view("long", "tools/page/test/long.ron");
console.log("page_mb", statSync(join(SCRATCH, "long.html")).size / 1e6);

const browser = await launch();
const { page } = await open(browser, "long.html");
console.log("open_ms", Math.round(await page.evaluate(() => performance.now())));

const perFrame = await page.getByLabel("Scrub").evaluate(async (element) => {
  const [slider, frames, start] = [
    /** @type {HTMLInputElement} */ (element),
    120,
    performance.now(),
  ];
  for (let frame = 0; frame < frames; frame++) {
    slider.valueAsNumber = (Number(slider.max) * frame) / frames;
    slider.dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
  }
  return (performance.now() - start) / frames;
});
console.log("scrub_ms_per_frame", Math.round(perFrame));
await browser.close();
