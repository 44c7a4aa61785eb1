// Bundles each file of src/entries into the Python package, with the licences of what went in.
import { readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const assets = "../src/lakatos/assets";
rmSync(assets, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: readdirSync("src/entries").map((name) => `src/entries/${name}`),
  outdir: assets,
  bundle: true,
  minify: true,
  metafile: true,
  target: "es2022",
  loader: { ".woff2": "file", ".woff": "empty" },
  // The usual font fetches its rarer characters at run time. This one is whole.
  alias: { "#default-font": "@mathjax/mathjax-tex-font/mjs" },
  logLevel: "warning",
});

const packages = new Set(Object.keys(metafile.inputs).flatMap((path) => path.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8") : ""}`;
});
writeFileSync(`${assets}/LICENSES.txt`, notices.join("\n\n"));
