// Typesets each `.math` element. The server has expanded its macros, and lets through only known commands.
import { browserAdaptor } from "@mathjax/src/mjs/adaptors/browserAdaptor.js";
import { RegisterHTMLHandler } from "@mathjax/src/mjs/handlers/html.js";
import { TeX } from "@mathjax/src/mjs/input/tex.js";
import "@mathjax/src/mjs/input/tex/ams/AmsConfiguration.js";
import "@mathjax/src/mjs/input/tex/base/BaseConfiguration.js";
import "@mathjax/src/mjs/input/tex/boldsymbol/BoldsymbolConfiguration.js";
import "@mathjax/src/mjs/input/tex/mathtools/MathtoolsConfiguration.js";
import "@mathjax/src/mjs/input/tex/textmacros/TextMacrosConfiguration.js";
import { mathjax } from "@mathjax/src/mjs/mathjax.js";
import { SVG } from "@mathjax/src/mjs/output/svg.js";

const SLICE_MS = 25;

RegisterHTMLHandler(browserAdaptor());
const output = new SVG({ fontCache: "none", mtextInheritFont: true, linebreaks: { inline: true } });
const engine = mathjax.document(document, {
  InputJax: new TeX({
    packages: ["base", "ams", "boldsymbol", "mathtools", "textmacros"],
    formatError: (_: unknown, error: unknown) => {
      throw error;
    },
  }),
  OutputJax: output,
});
const made = new Map<string, Node>();

function typeset(element: HTMLElement): void {
  const tex = (element.dataset.tex = element.textContent ?? "");
  const display = element.classList.contains("display");
  const key = `${display}${tex}`;
  try {
    if (!made.has(key)) made.set(key, engine.convert(tex, { display }) as Node);
    element.replaceChildren(made.get(key)!.cloneNode(true));
    element.setAttribute("role", "math");
    element.setAttribute("aria-label", tex);
  } catch {
    const source = document.createElement("code");
    source.textContent = element.dataset.source ?? tex;
    element.replaceChildren(source);
  }
}

let isWorking = false;

async function typesetAll(): Promise<void> {
  if (isWorking) return;
  isWorking = true;
  for (let waiting; (waiting = document.querySelectorAll<HTMLElement>(".math:not([data-tex])")).length; ) {
    const until = performance.now() + SLICE_MS;
    for (const element of waiting) {
      typeset(element);
      if (performance.now() > until) break;
    }
    await new Promise((resume) => setTimeout(resume)); // so that a long proof does not freeze the page
  }
  isWorking = false;
}

export function keepTypeset(): void {
  document.head.append(output.styleSheet(engine) as Node);
  new MutationObserver(typesetAll).observe(document.body, { childList: true, subtree: true, characterData: true });
  void typesetAll();
}
