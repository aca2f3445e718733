// Bundles the page and the npm package around a built module.
//
// usage: make.ts WASM NOTICES VERSION DIRECTORY, from the top of the source tree
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { type BuildOptions, buildSync } from "esbuild";

const [wasm, noticesFile, version, directory] = process.argv.slice(2) as [
  string,
  string,
  string,
  string,
];
const library = "src/api/javascript";
const packed = resolve(directory, "cpabe.wasm.gz");

function read(path: string): string {
  return readFileSync(path, "utf8");
}

function bundle(entry: string, options: BuildOptions = {}): string {
  const { outputFiles } = buildSync({
    entryPoints: [entry],
    bundle: true,
    write: false,
    target: ["es2022"],
    legalComments: "none", // they are all in the notices
    loader: { ".gz": "binary" },
    ...options,
  });
  return outputFiles?.[0]?.text ?? "";
}

function makePage(notices: string): void {
  const style = bundle("src/web/page.css");
  const script = bundle("src/web/page/main.ts");
  const digest = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const pieces: Record<string, string> = {
    POLICY: [
      "default-src 'none'",
      `script-src ${digest(script)} 'wasm-unsafe-eval'`,
      `style-src ${digest(style)}`,
      "worker-src blob:",
      "img-src data:",
      "base-uri 'none'",
      "form-action 'none'",
    ].join("; "),
    STYLE: style,
    SCRIPT: script,
    WORKER: bundle("src/web/worker/main.ts", { define: { "import.meta.url": '""' } }),
    VERSION: version,
    NOTICES: notices.replaceAll("&", "&amp;").replaceAll("<", "&lt;"),
  };
  const page = read("src/web/page.html").replace(
    /@([A-Z]+)@/g,
    (_, name) => pieces[name] as string,
  );
  writeFileSync(join(directory, "cpabe.html"), page);
}

function makePackage(notices: string): void {
  const top = join(directory, "package");
  rmSync(top, { recursive: true, force: true });
  mkdirSync(top);
  const write = (name: string, text: string) => writeFileSync(join(top, name), text);
  // Both entries share one copy of the module.
  const entry = (platform: "node" | "browser") =>
    bundle(`${library}/src/index.ts`, { format: "esm", platform, external: ["#wasm"] }).replace(
      '"#wasm"',
      '"./wasm.js"',
    );
  write("node.js", entry("node"));
  write("browser.js", entry("browser"));
  write("wasm.js", bundle(packed, { format: "esm" }));
  const declarations = [
    "--noEmit",
    "false",
    "--emitDeclarationOnly",
    "--outDir",
    join(top, "types"),
  ];
  execFileSync("npx", ["--no", "--", "tsc", "-p", library, ...declarations], { stdio: "inherit" });
  write("package.json", read(`${library}/package.json.in`).replace("@VERSION@", version));
  write("NOTICES", notices);
  cpSync("docs/javascript.md", join(top, "README.md"));
  execFileSync("npm", ["pack", "--silent", "--pack-destination", ".."], { cwd: top });
}

writeFileSync(packed, gzipSync(readFileSync(wasm), { level: 9 }));
const notices = read(noticesFile);
makePage(
  `${notices}\n\n======== zip.js ========\n\n${read("node_modules/@zip.js/zip.js/LICENSE")}`,
);
makePackage(notices);
