import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "browser",
  timeout: 300_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  forbidOnly: true,
  workers: 1,
  use: {
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
      ],
    },
  },
});
