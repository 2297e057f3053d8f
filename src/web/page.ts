import { join } from "node:path";

export interface Asset {
  type: string;
  body: string;
}

/** The page's script and styles, bundled from the package's own source in a few milliseconds. */
export async function buildAssets(): Promise<Record<"app.js" | "app.css", Asset>> {
  const { outputs } = await Bun.build({
    entrypoints: ["main.tsx", "styles/index.css"].map((file) => join(import.meta.dir, "client", file)),
    target: "browser",
    minify: true,
    jsx: { runtime: "automatic", importSource: "preact", development: false },
  });
  const textOf = async (ending: string): Promise<string> =>
    (await outputs.find(({ path }) => path.endsWith(ending))?.text()) ?? "";
  return {
    "app.js": { type: "text/javascript; charset=utf-8", body: await textOf(".js") },
    "app.css": { type: "text/css; charset=utf-8", body: await textOf(".css") },
  };
}

export const ICON: Asset = {
  type: "image/svg+xml",
  body: '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#0f766e"/><path d="M11 14a5 5 0 1 1 10 0v11" fill="none" stroke="#fff" stroke-width="3" stroke-linecap="round"/></svg>',
};

export function pageHtml(token: string): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>drover</title>
<link rel="icon" href="/icon.svg?token=${token}">
<link rel="stylesheet" href="/app.css?token=${token}">
<script type="module" src="/app.js?token=${token}"></script>
</head>
<body><noscript>The dashboard needs JavaScript. "drover status" shows the same in a terminal.</noscript></body>
</html>`;
}
