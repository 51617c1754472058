// Drives the pages that `tests/tests/page.rs` writes. Their figures are set in `tests/tests/report/shop.rs`.

import { pathToFileURL } from "node:url";
import { test as base, expect, type Page } from "@playwright/test";

const LOAD = "shop.Cart.load(int)";
const WALK = "shop.Tree.walk()";
const PARSE = "json.Reader.<init>(byte[])";
const MARKUP = "</script><b>";

/** Every test fails on anything in the console, and on any request but for the page itself. */
const test = base.extend({
  page: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
    await use(page);
    expect(faults).toEqual([]);
  },
});

const open = (page: Page, name: string, tab = "") =>
  page.goto(`${pathToFileURL(`${process.env.DEXLATHE_PAGES}/${name}.html`)}#${tab}`);
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const column = (page: Page, at: number) => page.locator(`td:nth-child(${at})`);
const names = (page: Page) => column(page, 1).locator("b");

async function expectWidth(page: Page, name: string, fraction: number) {
  const width = async (of: string) => (await button(page, of).first().boundingBox())?.width ?? 0;
  await expect.poll(async () => (await width(name)) / (await width("All"))).toBeCloseTo(fraction, 2);
}

test("it opens on findings, which lead to callers and callees", async ({ page }) => {
  await open(page, "report");
  await expect(page.locator(".tiles strong")).toHaveText(["185 ms", "117", "4.26 KiB", "20"]);
  await expect(page.getByText("100 calls are folded")).toBeVisible();
  await expect(page.locator("dl").first()).toHaveText("devicehost");
  await expect(page.getByLabel("Long calls on the main thread").locator(".figure")).toHaveText([
    "120 ms",
    "60.0 ms",
  ]);
  await page.getByLabel("Where the time goes").getByRole("button").first().click();
  await expect(page.getByLabel("Callers").locator("li")).toHaveText(["App.main shop120 ms"]);
  await page.getByLabel("Callees").getByText("Reader.<init>").click();
  await expect(page.getByLabel("Callers").locator("li")).toHaveText(["Cart.load shop20.0 ms"]);
  await page.goBack();
  await page.getByLabel("Heaviest allocation sites").getByText("Item.make").click();
  await expect(page.getByLabel("Callers").locator("li")).toHaveText([
    "Cart.load shop160 B",
    "Tree.walk shop80 B",
  ]);
});

test("start-up, slow frames and hangs show what went on inside them", async ({ page }) => {
  await open(page, "jank");
  const steps = (finding: string) => page.getByLabel(finding).locator(".step");
  await expect(page.locator(".tiles section").first()).toHaveText("Start-up130 msto the first frame");
  await expect(page.getByLabel("Slowest start-up steps").getByRole("button")).toHaveText([
    "App.main shop1 call130 ms",
  ]);
  await expect(steps("Slowest start-up steps")).toHaveText([
    "Cart.load shop1 call120 ms",
    "Reader.<init> json4 calls20.0 ms",
  ]);
  const slow = page.getByLabel("Slowest frames and messages");
  await expect(slow.locator(".figure")).toHaveText(["50.0 ms", "20.0 ms"]);
  await expect(slow.locator(".note")).toHaveText([
    "Slow frame at 130 ms, allocating 80 B",
    "android.os.Handler shop.Sync$1 at 200 ms",
  ]);
  await expect(steps("Slowest frames and messages")).toHaveText([
    "Tree.walk shop1 call45.0 ms",
    "Reader.<init> json2 calls15.0 ms",
  ]);
  await expect(steps("Hangs")).toHaveText([
    "Thread.sleep java.langNative Method",
    "Sync.poll shopShop.kt:12",
  ]);
  await expect(page.getByLabel("Blocking calls on the main thread").locator("li")).toHaveText([
    "Thread.sleep java.langwait, 2 calls200 msFrom shop.Sync.poll()",
  ]);

  await page.getByRole("link", { name: "Timeline" }).click();
  await button(page, "Slow frame").hover();
  await expect(page.getByRole("status")).toHaveText("Slow frame50.0 ms · at 130 ms");
  await expect(button(page, "Hang")).toBeVisible();
});

test("the flame graph zooms, searches and inverts", async ({ page }) => {
  await open(page, "report", "flame");
  await expectWidth(page, LOAD, 120 / 185);
  await button(page, LOAD).click();
  await expectWidth(page, PARSE, 20 / 120);
  await expect(button(page, WALK)).toHaveCount(0);
  await expect(page.getByRole("status")).toHaveText(`${LOAD}120 ms · 64.9% · self 100 ms · calls 1`);
  await button(page, "Reset zoom").click();

  await page.getByRole("searchbox").fill("TREE walk");
  await expect(page.locator(".match")).toHaveCount(3);
  await expect(page.locator("mark")).toHaveText("24.3% matches");

  await button(page, "Inverted").click();
  await expectWidth(page, LOAD, 100 / 185);
  await button(page, "Objects").click();
  await expectWidth(page, "shop.Item", 15 / 20);
  await expectWidth(page, WALK, 5 / 20);
});

test("the keyboard reaches tabs, frames and the search box", async ({ page }) => {
  await open(page, "report");
  await page.getByRole("navigation").press("2");
  await button(page, "All").focus();
  for (const key of ["ArrowDown", "ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await expectWidth(page, WALK, 1);
  await expect(button(page, WALK).first()).toBeFocused();
  await page.keyboard.press("Escape");
  await expectWidth(page, WALK, 45 / 185);
  await page.keyboard.press("/");
  await expect(page.getByRole("searchbox")).toBeFocused();
});

test("tables sort, search and filter", async ({ page }) => {
  await open(page, "report", "methods");
  await expect(column(page, 2)).toHaveText(["100 ms", "45.0 ms", "20.0 ms", "15.0 ms", "5.00 ms"]);
  await button(page, "Calls").click();
  await expect(column(page, 4)).toHaveText(["103", "8", "4", "1", "1"]);
  await button(page, "Method").click();
  await expect(names(page)).toHaveText(["App.main", "Cart.load", "Reader.<init>", "Sync.poll", "Tree.walk"]);

  await page.getByLabel("span").selectOption("startup");
  await expect(column(page, 3)).toHaveText(["130 ms", "120 ms", "20.0 ms"]);
  await page.getByLabel("span").selectOption("All spans");
  await page.getByLabel("process").selectOption("shop");
  await expect(column(page, 3)).toHaveText(["180 ms", "120 ms", "20.0 ms", "3.00 ms", "45.0 ms"]);
  await page.getByRole("searchbox").fill("json");
  await expect(names(page)).toHaveText(["Reader.<init>"]);
  await page.getByRole("link", { name: "Allocations" }).click();
  await expect(names(page)).toHaveText(["Reader.<init>:30"]);
});

test("a thread named as markup shows as text", async ({ page }) => {
  await open(page, "report", "timeline");
  await expect(page.getByRole("heading", { name: MARKUP })).toBeVisible();
  await page.getByLabel("thread").selectOption(MARKUP);
  await expect(page.locator(".lane h3")).toHaveText(["Spans", `${MARKUP} 11`]);
  await page.getByRole("link", { name: "Methods" }).click();
  await expect(page.locator("tbody tr")).toHaveText(["Sync.poll() shop3.00 ms3.00 ms1"]);
});

test("the timeline zooms to a call", async ({ page }) => {
  await open(page, "report", "timeline");
  const width = async () => (await button(page, LOAD).boundingBox())?.width ?? 0;
  await button(page, LOAD).hover();
  await expect(page.getByRole("status")).toHaveText(`${LOAD}120 ms · at 5.00 ms`);
  const whole = await width();
  await button(page, LOAD).click();
  await expect.poll(async () => (await width()) / whole).toBeCloseTo(500 / 132, 1);
  await page.keyboard.press("Escape");
  await expect.poll(width).toBe(whole);
});

test("the agent's capture shows a leak, collections and the live heap", async ({ page }) => {
  await open(page, "agent");
  await expect(page.locator(".tiles h2")).toHaveText([
    "Allocated",
    "Objects",
    "Still live",
    "Stopped for GC",
  ]);
  await expect(page.getByLabel("Leak suspects").locator("li").first()).toContainText(
    /Leaks.*Held by static field/,
  );
  await page.getByRole("link", { name: "Timeline" }).click();
  await expect(button(page, "GC pause").first()).toBeVisible();
  await expect(page.getByRole("img", { name: "Live heap" }).locator("path")).toHaveAttribute("d", /V0H/);
});

test("coverage opens from packages to the lines that did not run", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await open(page, "coverage");
  await expect(page.getByRole("link")).toHaveText(["Findings", "Timeline", "Coverage"]);
  await expect(page.getByLabel("Never ran").locator("li").first()).toContainText("Shelf$Order");
  await page.getByRole("link", { name: "Coverage" }).click();
  await button(page, "shop.stock").click();
  await button(page, "Shelf").click();
  await expect(page.getByRole("row", { name: "describe(int)" })).toHaveText(
    "describe(int)Shelf.java: 132/3 66%2/3 66%1/1 100%",
  );
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  await page.reload();
  await button(page, "Never ran").click();
  await page.getByRole("searchbox").fill("main");
  await expect(column(page, 1).locator("button")).toHaveText([
    "shop",
    "Main",
    "lambda$main$1(int)",
    "unused()",
    "<init>()",
  ]);
});

test("several runs show the median with its spread", async ({ page }) => {
  await open(page, "runs", "methods");
  await expect(column(page, 2).first()).toHaveText("110 ms ±9.1%");
  await page.getByLabel("span").selectOption("startup");
  await expect(column(page, 2).first()).toHaveText("120 ms");
  await expect(page.locator("footer")).toContainText("mean of 3 runs");
});

test("a diff shows what grew and what shrank", async ({ page }) => {
  await open(page, "diff");
  await expect(page.getByLabel("Slower").locator("li")).toHaveText(["Cart.load shop100 ms → 160 ms+60.0 ms"]);
  await page.getByLabel("Faster").getByRole("button").click();
  await expect(column(page, 2)).toHaveText(["+60.0 ms", "-2.00 ms", "=", "=", "="]);
  await page.getByRole("link", { name: "Flame graph" }).click();
  await expectWidth(page, LOAD, 180 / 243);
  await expect(button(page, LOAD)).toHaveAttribute("style", /grew/);
  await button(page, LOAD).hover();
  await expect(page.getByRole("status")).toHaveText(`${LOAD}120 ms → 180 ms · +60.0 ms`);
  await button(page, "Before").click();
  await expectWidth(page, LOAD, 120 / 185);
});

test("a diff can be filtered", async ({ page }) => {
  await open(page, "diff", "methods");
  await page.getByLabel("span").selectOption("startup");
  await expect(page.locator("tbody tr")).toHaveText([
    "Cart.load(int) shop+60.0 ms100 ms160 ms+60.0 ms=",
    "App.main(String[]) shop=10.0 ms10.0 ms+60.0 ms=",
    "Reader.<init>(byte[]) json=20.0 ms20.0 ms==",
  ]);
  await page.getByRole("link", { name: "Allocations" }).click();
  await expect(column(page, 4)).toHaveText(["4.00 KiB", "24 B", "160 B"]);
  await page.getByLabel("span").selectOption("All spans");
  await page.getByLabel("process").selectOption("shop:remote");
  await page.getByRole("link", { name: "Methods" }).click();
  await expect(page.locator("tbody tr")).toHaveText(["Sync.poll() shop-2.00 ms2.00 ms0 ns-2.00 ms-7"]);
});

test("every tab fits a phone, and says so when it is empty", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  for (const name of ["jank", "empty"]) {
    await open(page, name);
    await expect(page.getByRole("link")).toHaveCount(5);
    for (const tab of await page.getByRole("link").all()) {
      await tab.click();
      await expect(tab).toHaveAttribute("aria-current", "page");
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
      if (name === "empty") await expect(page.locator("main")).toContainText(/No(thing)? /);
    }
  }
});

test("the theme follows the system, and can be switched", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await open(page, "report");
  await expect(page.locator("header")).toHaveCSS("background-color", "rgb(25, 29, 36)");
  await page.getByLabel("Switch between light and dark").click();
  await expect(page.locator("header")).toHaveCSS("background-color", "rgb(255, 255, 255)");
});
