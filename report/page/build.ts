// Bundles the page into `dist/page.html`, which the Rust crate includes. `--check` only compares.

import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: ["src/main.tsx", "src/style.css"],
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  lineLimit: 500,
  metafile: true,
  write: false,
});
const [script, style] = [".js", ".css"].map(
  (end) => outputFiles.find((file) => file.path.endsWith(end))?.text,
);

// The libraries' licences ask to go with each copy.
const libraries = new Set(
  Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/[^/]+/) ?? []),
);
const licences = Map.groupBy([...libraries].sort(), (folder) => readFileSync(`${folder}/LICENSE`, "utf8"));
const notices = [...licences].map(
  ([text, folders]) => `${folders.join(", ").replaceAll("node_modules/", "")}\n${text}`,
);

const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>dexlathe</title>
<style>${style}</style>
<div id="app">Loading the report… It needs JavaScript.</div>
<script type="module">${script}</script>
<script id="data" type="application/gzip">@DATA@</script>
<!--
${notices.join("\n")}-->
</html>
`;

if (!process.argv.includes("--check")) {
  writeFileSync("dist/page.html", page);
} else if (readFileSync("dist/page.html", "utf8") !== page) {
  console.error("report/page/dist/page.html is out of date: run `npm run build` in report/page.");
  process.exitCode = 1;
}
