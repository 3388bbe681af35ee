// Makes the README's picture: the showcase scenario, just after its ambush.

import { join } from "node:path";
import { ROOT, launch, open, view } from "./browser.js";

view("raid", "scenarios/coop_raid.ron");
const browser = await launch();
const { page } = await open(browser, "raid.html", "#t=2.8", {
  viewport: { width: 1360, height: 850 },
});
await page.screenshot({ path: join(ROOT, "docs/viewer.png") });
await browser.close();
