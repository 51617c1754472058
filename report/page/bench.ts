// Times each tab of a small page and of a large one, from opening the file until it is drawn.
// `cargo xtask bench reports` runs it, and it prints rows of that table.

import { pathToFileURL } from "node:url";
import { chromium } from "@playwright/test";
import config from "./playwright.config.ts";

const TABS = { findings: ".entry", flame: ".box", methods: "tbody tr", timeline: ".box" };

const browser = await chromium.launch(config.use?.launchOptions);
for (const [tab, content] of Object.entries(TABS)) {
  const seconds = [];
  for (const file of process.argv.slice(2)) {
    const page = await browser.newPage();
    await page.goto(`${pathToFileURL(file)}#${tab}`);
    await page.locator(content).first().waitFor();
    const drawn = () => new Promise<number>((done) => requestAnimationFrame(() => done(performance.now())));
    seconds.push((await page.evaluate(drawn)) / 1000);
    await page.close();
  }
  const [few = 0, many = 0] = seconds;
  console.log(
    `| the page, opened on ${tab} | ${few.toFixed(2)} | ${many.toFixed(2)} | ${(many / few).toFixed(1)}x | |`,
  );
}
await browser.close();
