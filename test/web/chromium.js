// Plain JavaScript, so that the bench can use it as the tests do.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const ON_MACOS = ["Chromium", "Google Chrome"].map(
  (name) => `/Applications/${name}.app/Contents/MacOS/${name}`,
);

/** This replaces Playwright's list, so it repeats the first four. The rest start renderers for a toolbar that nobody sees. */
const UNWANTED = [
  "DestroyProfileOnBrowserClose",
  "PaintHolding",
  "MediaRouter",
  "OptimizationHints",
  "InitialWebUI",
  "WebUIReloadButton",
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "PreloadTopChromeWebUI",
  "SpareRendererForSitePerProcess",
];

export function launchChromium() {
  const onPath = NAMES.flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  const executablePath = process.env.DROVER_CHROMIUM ?? [...onPath, ...ON_MACOS].find(existsSync);
  if (!executablePath) throw new Error("Chromium is not on PATH. Install it, or name it in DROVER_CHROMIUM.");
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      // No name resolves, so neither the browser nor a page can reach beyond loopback.
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      `--disable-features=${UNWANTED.join(",")}`,
    ],
  });
}
