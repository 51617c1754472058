// The report page. `data.ts` is what it is given; `paths.ts`, `branches.ts` and `rows.ts` work out figures
// from that, within the `scope.ts` that the reader chose; `views/` draws them.

import { render } from "preact";
import { unpack } from "./data.ts";
import { App } from "./views/App.tsx";

const root = document.querySelector("#app") as HTMLElement;
try {
  const page = await unpack(document.querySelector("#data")?.textContent ?? "");
  document.title = `${page.title} · dexlathe`;
  root.replaceChildren();
  render(<App page={page} />, root);
} catch (error) {
  root.textContent = `This report could not be read. The file may be cut short, or the browser too old. ${error}`;
}
