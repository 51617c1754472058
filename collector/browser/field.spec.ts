// A field build runs on the host ART and uploads to a real collector. `fixtures/field` has what is planted in it.

import { execFile, spawn } from "node:child_process";
import { mkdtempDisposable, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { test as base, expect } from "@playwright/test";

const inTree = (path: string) => resolve(import.meta.dirname, "../..", path);
const DEXLATHE = process.env.DEXLATHE ?? inTree("target/debug/dexlathe");

const STALL = "com.example.shop.Checkout.priceBasket(int) · line 12";
const LEAK = "com.example.shop.Sessions.remember() · line 27";

type Collector = { site: string; uploadUrl: string; token: string; folder: string };

const test = base.extend<{ collector: Collector }>({
  collector: async ({ page }, use) => {
    await using folder = await mkdtempDisposable(resolve(tmpdir(), "collector-"));
    const options = ["--data", `${folder.path}/store`, "--listen", "127.0.0.1:0"];
    using server = spawn(inTree("collector/target/debug/dexlathe-collector"), options, {
      stdio: ["ignore", "pipe", "inherit"],
    });
    const printed: string[] = [];
    for await (const line of createInterface(server.stdout)) {
      if (printed.push(line.replace(/.* /, "")) === 3) break;
    }
    const [site = "", uploadUrl = "", token = ""] = printed;

    // The sign-in page comes with status 401. Anything else in the console is a fault.
    const faults: string[] = [];
    page.on("console", (message) => message.text().includes("status of 401") || faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    await use({ site, uploadUrl, token, folder: folder.path });
    expect(faults).toEqual([]);
  },
});

test("a planted stall and leak reach the dashboard under their real names", async ({ page, collector }) => {
  const { site, uploadUrl, token, folder } = collector;
  await page.goto(site);
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page.getByRole("heading", { name: "No app runs in this period" })).toBeVisible();

  await promisify(execFile)(inTree("fixtures/field/planted"), [DEXLATHE, uploadUrl, folder]);
  const rows = page.getByLabel("Causes").getByRole("row");
  await expect(async () => {
    await page.reload();
    expect(await rows.filter({ hasText: /^Leak.*Site \d+ of build/ }).count()).toBe(1);
  }).toPass();
  await expect(page.getByText("1 build has no symbol file")).toBeVisible();

  const added = await fetch(`${site}v1/symbols`, {
    method: "PUT",
    headers: { authorization: `Bearer ${token}` },
    body: await readFile(`${folder}/field.jar.symbols`),
  });
  expect(added.status).toBe(200);
  await page.reload();
  const stall = rows.filter({ hasText: /^Stall/ }).filter({ hasText: STALL });
  const leak = rows.filter({ hasText: /^Leak/ }).filter({ hasText: LEAK });
  await expect(stall.getByRole("cell").nth(2)).toHaveText("1");
  await expect(leak).toContainText("com.example.shop.Sessions$Session");

  await leak.getByRole("link", { name: "Report" }).click();
  await expect(page.getByLabel("Leak suspects")).toContainText("remember");
  await page.goBack();
  await stall.getByRole("link", { name: "Checkout.priceBasket" }).click();
  await page.getByRole("link", { name: "Open in the report page" }).click();
  await expect(page.getByRole("main")).toContainText("priceBasket");

  await page.goto(site);
  await page.getByLabel("Sampling rate").fill("0.25");
  await page.getByRole("button", { name: "Set" }).click();
  await expect(page.getByLabel("Sampling rate")).toHaveAttribute("value", "0.25");
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByLabel("Token")).toBeVisible();
});
