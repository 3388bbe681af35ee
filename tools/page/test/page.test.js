// Every kind of page, used in a browser as a reader would use it.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { SCRATCH, drawn, launch, open, run, view } from "./browser.js";

const browser = await launch();
after(() => browser.close());

view("raid", "scenarios/coop_raid.ron");
view("tour", "tools/page/test/tour.ron");

/**
 * Uses a page, which must then have logged nothing and asked for nothing.
 * @param {string} address @param {(page: Page) => Promise<void>} use
 */
async function visit(address, use, width = 1440) {
  const [file, hash] = address.split(/(?=#)/);
  const { page, troubles } = await open(browser, file, hash, { viewport: { width, height: 900 } });
  try {
    await use(page);
    await drawn(page);
  } finally {
    await page.close();
    assert.deepEqual(troubles, []);
  }
}

/** @param {Page} page @param {string} selector */
async function text(page, selector) {
  await drawn(page);
  return (await page.locator(selector).allInnerTexts()).join("\n");
}

/** @param {Page} page */
async function time(page) {
  return Number.parseFloat(await text(page, "output"));
}

/** What the first canvas with this label shows. @param {Page} page @param {string} label */
async function pixels(page, label) {
  await drawn(page);
  const canvas = page.locator(`canvas[aria-label="${label}"]`).first();
  return canvas.evaluate((element) => /** @type {HTMLCanvasElement} */ (element).toDataURL());
}

/** Presses a key, which must change a canvas. @param {Page} page @param {string} key @param {string} label */
async function pressToChange(page, key, label) {
  const before = await pixels(page, label);
  await page.keyboard.press(key);
  assert.ok((await pixels(page, label)) !== before, `${key} changes ${label}`);
}

/** Picks a chart's first point, and returns its command. @param {Page} page @param {string} section */
async function commandOf(page, section) {
  const chart = page.locator(`section[aria-label="${section}"] figure`).first();
  await chart.locator(".spot").first().focus();
  return chart.locator(".command code").innerText();
}

test("it plays, pauses, steps and scrubs", () =>
  visit("raid.html", async (page) => {
    assert.equal(await time(page), 0);
    await page.keyboard.press("Space");
    await page.waitForFunction(
      () => Number.parseFloat(`${document.querySelector("output")?.value}`) > 0.3,
    );
    await page.keyboard.press("Space");
    const paused = await time(page);
    assert.equal(await time(page), paused);

    const scrubber = page.getByLabel("Scrub");
    const box = await scrubber.boundingBox();
    await scrubber.click({ position: { x: (box?.width ?? 0) * 0.45, y: 10 } });
    assert.ok(Math.abs((await time(page)) - 9) < 0.1, "45% of 20 s");
    assert.match(await text(page, 'article[aria-label="ana"] .status'), /down/);

    await page.keyboard.press("Home");
    await pressToChange(page, "Shift+ArrowRight", "Motion");
    await pressToChange(page, "ArrowRight", "Lanes");
    assert.equal(await time(page), 1.017);
    await page.keyboard.press("+");
    await drawn(page);
    assert.equal(await page.getByLabel("Speed").inputValue(), "2");
    await pressToChange(page, "t", "Board");
    const small = await pixels(page, "Board");
    await page.getByLabel("Enlarge").first().click();
    assert.ok((await pixels(page, "Board")).length > small.length);
  }));

test("it switches between footsteps and ghosts, and a link keeps the moment and the mode", () =>
  visit("raid.html#t=1.8", async (page) => {
    const footsteps = await pixels(page, "Board");
    await pressToChange(page, "m", "Board");
    assert.equal(await text(page, '.segments [aria-pressed="true"]'), "Ghosts");
    await page.waitForURL(/#t=1.8&mode=Ghosts$/);
    await page.reload();
    assert.equal(await page.locator('.segments [aria-pressed="true"]').innerText(), "Ghosts");
    await page.getByRole("button", { name: "Footsteps" }).click();
    assert.ok((await pixels(page, "Board")) === footsteps);
    await pressToChange(page, "a", "Board");
  }));

test("a zoom keeps what is under the pointer there, a drag pans, and a double click undoes both", () =>
  visit("raid.html#t=2.8", async (page) => {
    const whole = await pixels(page, "Board");
    const box = await page.locator('canvas[aria-label="Board"]').first().boundingBox();
    assert.ok(box);
    const [x, y] = [box.x + box.width * 0.4, box.y + box.height * 0.4].map(Math.round);
    const hint = async (across = 0) => {
      await page.mouse.move(x + across, y + 1);
      await page.mouse.move(x + across, y);
      return text(page, ".tooltip");
    };
    const under = await hint();
    assert.notEqual(await hint(100), under);

    await hint();
    await page.keyboard.down("Control");
    for (let notch = 0; notch < 3; notch++) await page.mouse.wheel(0, -100);
    await page.keyboard.up("Control");
    assert.ok((await pixels(page, "Board")) !== whole);
    assert.equal(await hint(), under);

    await page.mouse.down();
    await page.mouse.move(x + 100, y, { steps: 4 });
    await page.mouse.up();
    assert.equal(await hint(100), under);

    await page.mouse.dblclick(x, y);
    assert.ok((await pixels(page, "Board")) === whole);
  }));

for (const width of [390, 880]) {
  test(`at ${width} pixels nothing overflows, and each peer's panel can still be read`, () =>
    visit(
      "raid.html#t=2.8",
      async (page) => {
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
        assert.ok(Number((await page.locator("article").first().boundingBox())?.width) >= 230);
        assert.ok(Number((await page.getByLabel("Scrub").boundingBox())?.y) < 900);
      },
      width,
    ));
}

test("it finds an event, jumps to it, and follows a move from submission to report", () =>
  visit("raid.html", async (page) => {
    await page.getByLabel("Search events").fill("ambushed");
    await page.getByLabel("Next event").click();
    assert.match(await text(page, ".notes"), /knight is ambushed by ranger/);

    await page.getByLabel("Search events").fill("made knight");
    await page.getByRole("button", { name: "Follow" }).click();
    assert.equal(await text(page, ".events b"), "Submitted\nMade");
    // The scenario's input delay is 5 ticks of 1/60 s.
    const took = Number.parseFloat((await text(page, ".events li:last-child .faint")).slice(1));
    assert.ok(took > 60 && took < 250, `${took} ms`);
  }));

test("each peer's board has its own notes, and names stay text", () =>
  visit("tour.html#t=2", async (page) => {
    const [ana, ben] = await Promise.all(
      ["ana", "ben"].map((peer) => text(page, `[aria-label="${peer}"] .notes`)),
    );
    assert.match(ana, /page to \(6, 1\), invalid: the hex is occupied/);
    assert.match(ana, /Mirrored dialogue of <b>cy: “<u>Drink\?”/);
    assert.match(ana, /ben suggests: page to \(3, 3\)/);
    assert.doesNotMatch(ben, /suggests/);
    const before = await pixels(page, "Board");
    await page.getByText("Enemy reach").click();
    assert.ok((await pixels(page, "Board")) !== before);

    await page.evaluate(() => (location.hash = "#t=3.6"));
    await page.getByText("stalled, cut off from ana, <b>cy").waitFor();
    for (const tab of ["State", "Result", "Scenario"])
      await page.getByTitle(tab, { exact: true }).click();
    assert.equal(await text(page, "h1"), "</script><img src=x onerror=alert(1)>");
    assert.equal(await page.locator("img, u").count(), 0);
  }));

const NO_EXEC = process.platform !== "linux" || process.arch !== "x64";

test("programs' output follows the playhead, as text", { skip: NO_EXEC }, async () => {
  const script = `[At("0.5s", Join("ben")), At("2s", Crash("ben"))]`;
  writeFileSync(join(SCRATCH, "shells.ron"), `(peers: ["ana", "ben", "cy"], script: ${script})`);
  const commands = [
    `ana=sh -c 'echo "<img src=x> \\"hi\\""; sleep 1; seq 100000'`,
    "ben=sh -c 'while echo tick; do sleep 0.4; done'",
    "sleep 99",
  ];
  view("shells", join(SCRATCH, "shells.ron"), ...commands.flatMap((line) => ["--exec", line]));
  await visit("shells.html", async (page) => {
    const lines = async (/** @type {string} */ peer) =>
      (await text(page, `[aria-label="${peer}"] samp`)).split("\n").filter(Boolean);
    assert.deepEqual([await lines("ana"), await lines("ben")], [['<img src=x> "hi"'], []]);
    assert.equal(await text(page, '[aria-label="ben"] .status'), "down");
    assert.equal(await page.locator('img, [aria-label="Peers"], [aria-label="cy"]').count(), 0);

    await page.keyboard.press("Shift+ArrowRight");
    assert.deepEqual(await lines("ben"), ["tick", "tick"]);
    assert.equal(await text(page, '[aria-label="ben"] .status'), "");
    const last = await lines("ana");
    assert.deepEqual([last.length, last[0], last.at(-1)], [40, "99961", "100000"]);
    await page.getByTitle("Earlier lines").click();
    assert.equal((await lines("ana")).at(-1), "99960");
    await page.getByTitle("Later lines").click();
    assert.deepEqual(await lines("ana"), last);

    await page.keyboard.press("End");
    assert.match(await text(page, '[aria-label="ben"] .head'), /down\s+line 4 of 4/);
    await page.locator('[aria-label="ben"] li button').nth(2).click();
    assert.equal(await time(page), 1.3);
  });
});

test("what programs report is drawn and charted, from the log alone", async () => {
  const script = `for n in $(seq 100); do
    if [ $1 = ana ]; then place="\\"truth\\": {\\"hero\\": [$n, 0]}"
    else place="\\"shown\\": {\\"hero\\": [$((n - 3)), 1]}"; fi
    echo "@waylay {$place, \\"count\\": {\\"frames\\": 1}}"
    [ $1$n != ben50 ] || echo '@waylay {"claim": {"shot": 1, "line": [[40, 9], [47, 1]]}}'
    sleep 0.05
  done`;
  writeFileSync(join(SCRATCH, "walk.sh"), script);
  writeFileSync(join(SCRATCH, "walk.ron"), `(peers: ["ana", "ben"], duration: "4s")`);
  view("walk", join(SCRATCH, "walk.ron"), "--exec", "sh walk.sh {me}");
  await visit("walk.html#t=2.6", async (page) => {
    assert.match(await text(page, "figure h3"), /^Motion: error\nMotion: present error\nframes/);
    const panels = page.locator('canvas[aria-label="Entities"]');
    const picture = async () => {
      await drawn(page);
      return panels.last().evaluate((it) => /** @type {HTMLCanvasElement} */ (it).toDataURL());
    };
    const withShot = await picture();
    await page.getByRole("button", { name: "Shots" }).click();
    assert.ok((await panels.count()) === 2 && (await picture()) !== withShot);
    await pressToChange(page, "Shift+ArrowLeft", "Entities");
  });
});

test("a user's game that fails leaves a page that opens at the desync", async () => {
  writeFileSync(
    join(SCRATCH, "bug.ron"),
    '(duration: "3s", peers: ["ana", "ben"], game: (bug: Unseeded))',
  );
  const tested = JSON.parse(run("examples/flawed", "test", "bug.ron", "--seeds", "0..1", "--json"));
  const { page: file, log } = tested.scenarios[0].failures[0];
  await visit(file, async (page) => {
    assert.ok(Math.abs((await time(page)) - 93 / 60) < 0.2, "the bug is on tick 93");
    const banner = await text(page, ".banner.bad");
    const [, hp] = /at tick 93[^]*\["knight"\]\.hp: (-?\d+) on ana/.exec(banner) ?? [];
    await page.getByTitle("State", { exact: true }).click();
    await page.getByLabel("Mark differences from").selectOption("against ben");
    await page.getByLabel("Scrub").click();
    await page.keyboard.press("End");
    assert.match(await text(page, ".tree .differs"), new RegExp(`hp: ${hp}`), "the log's value");
    assert.match(await text(page, "article .head"), /pictures have ended\stick 92/);
    assert.equal(await page.getByLabel("Hit points").count(), 2);
    await page.keyboard.press("Home");
    await page.keyboard.press("Shift+ArrowRight");
    assert.match(await text(page, ".tree"), /units[^]*knight/);
  });

  // The built-in game's program cannot simulate it, and still shows the rest.
  run("waylay", "view", log, "-o", "foreign.html");
  await visit("foreign.html#t=3", async (page) => {
    assert.match(await text(page, ".banner"), /recorded under flawed rules 1/);
    assert.match(await text(page, "figure h3"), /Latency/);
    await page.getByTitle("State", { exact: true }).click();
    assert.match(await text(page, "aside .caption"), /As the log kept it/);
  });
});

test("a comparison animates its strategies, and a point has its command", async () => {
  const rows = Array.from({ length: 480 }, (_, frame) => [
    frame / 60,
    Math.cos(frame / 30),
    Math.sin(frame / 20),
  ]);
  writeFileSync(join(SCRATCH, "run.csv"), ["t,x,y", ...rows].join("\n"));
  const only = ["--only", "snap,linear,hermite", "--effort", "0.05"];
  run("waylay", "compare", "--motion", "run.csv", ...only, "--html", "compare.html");
  await visit("compare.html", async (page) => {
    assert.equal(await page.getByLabel("Motion", { exact: true }).count(), 3);
    await pressToChange(page, "Shift+ArrowRight", "Motion");
    assert.match(
      await commandOf(page, "Ranking"),
      /compare --motion run.csv .*--budget.*--only=\w+'?$/,
    );
    assert.match(await text(page, "figure"), /Pareto front/);
  });
});

const METRICS = "lockstep.stall_ms,lockstep.input_latency_ms.mean";
writeFileSync(
  join(SCRATCH, "duel.ron"),
  `(duration: "3s", peers: ["ana", "ben"], network: (latency: "60ms", jitter: "20ms"),
    game: (properties: [(id: "gold")]), script: [Every("200ms", Act("ana", Add("gold", 1)))])`,
);

test("a sweep's report has curves with bands and heat maps", async () => {
  const vary = ["--vary", "network.loss=0.05,0.1,0.2", "--vary", "lockstep.input_delay=2,6"];
  run("waylay", "sweep", "duel.ron", "--seeds", "0..3", ...vary, "-o", "sweep.csv");
  run(
    "waylay",
    "report",
    "sweep.csv",
    "--metrics",
    METRICS,
    "--baseline",
    "sweep.csv",
    "--html",
    "report.html",
  );
  await visit("report.html", async (page) => {
    assert.equal(await page.locator('[aria-label="Curves"] polygon').count(), 2 * 2);
    assert.equal(await page.locator('[aria-label="Heat maps"] .spot').count(), 2 * 3 * 2);
    assert.match(await commandOf(page, "Curves"), /run .*network\.loss=0\.05/);
  });
});

test("a search's report has its Pareto front", async () => {
  const vary = ["--vary", "lockstep.input_delay=1..=8", "--trials", "6"];
  run(
    "waylay",
    "tune",
    "duel.ron",
    "--seeds",
    "0..2",
    ...vary,
    "--minimize",
    METRICS,
    "--html",
    "tune.html",
  );
  await visit("tune.html", async (page) => {
    assert.match(await text(page, '[aria-label="The search"] .legend'), /Pareto front/);
    assert.match(await commandOf(page, "The search"), /run .*lockstep\.input_delay=\d/);
  });
});
