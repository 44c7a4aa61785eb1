// A form with data-send goes to the API as JSON. A name with dots is a path into the object.
import { download, on, request, upload } from "./api";
import { jsonOrText } from "../typed";
import { refresh } from "./live";

type Body = Record<string, unknown>;
type Field = HTMLInputElement | HTMLButtonElement;
interface Result {
  page?: string;
  download?: string;
  warnings?: string[];
}

const NAME_KEY = "lakatos-name";

export function bodyOf(form: HTMLFormElement, submitter?: Element | null): Body {
  const body: Body = {};
  for (const field of form.elements as Iterable<Field>) {
    const isUnchosen = field instanceof HTMLButtonElement ? field !== submitter : /checkbox|radio/.test(field.type) && !field.checked;
    if (!field.name || isUnchosen || field.matches(":disabled") || !field.value.trim()) continue;
    const path = field.name.split(".");
    const name = path.pop()!;
    const parent = path.reduce((above, step) => (above[step] ??= {}) as Body, body);
    if ("list" in field.dataset) parent[name] = [...((parent[name] as string[]) ?? []), ...field.value.split(/[\s,]+/).filter(Boolean)];
    else if ("json" in field.dataset) parent[name] = jsonOrText(field.value);
    else parent[name] = field.type === "checkbox" ? true : field.type === "number" && Math.abs(Number(field.value)) <= Number.MAX_SAFE_INTEGER ? Number(field.value) : field.value;
  }
  return body;
}

export function say(form: HTMLFormElement, text: string, tone: "bad" | "busy" = "busy"): void {
  const output = form.querySelector("output")!;
  output.textContent = text;
  output.className = `notice ${tone}`;
}

function fillInName(): void {
  for (const field of document.querySelectorAll<HTMLInputElement>("[data-remember]")) {
    if (field !== document.activeElement) field.value = localStorage.getItem(NAME_KEY) ?? "";
  }
}

async function send(form: HTMLFormElement, body: Body): Promise<void> {
  let isLeaving = false;
  form.ariaBusy = "true";
  const slow = setTimeout(() => say(form, "Working…"), 400);
  try {
    const result = await request<Result | null>(form.dataset.method ?? "POST", form.dataset.send!, body);
    say(form, result?.warnings?.join("\n") ?? form.dataset.done ?? "");
    if (result?.download) await download(result.download);
    isLeaving = Boolean(result?.page && result.page !== location.pathname);
    if (isLeaving) return location.assign(result!.page!);
    if (!("stay" in form.dataset)) form.closest("dialog")?.close();
    form.reset();
    fillInName();
    clearTimeout(slow);
    await refresh();
    fillInName();
  } catch (error) {
    say(form, (error as Error).message, "bad");
  } finally {
    clearTimeout(slow);
    if (!isLeaving) form.ariaBusy = null; // until the next page is here, a click would start another run
  }
}

export function watchForms(): void {
  let rulings = Promise.resolve();
  let unsent = 0;
  const rule = (form: HTMLFormElement, body: Body) => {
    unsent++;
    rulings = rulings.then(() => send(form, body)).then(() => void unsent--);
  };
  on("click", "a[data-key]", (link: HTMLAnchorElement, event) => {
    if (!unsent) return;
    event.preventDefault();
    const next = link.href;
    void rulings.then(() => document.querySelector("#ruling output.bad") ?? location.assign(next));
  });
  addEventListener("beforeunload", (event) => void (unsent && event.preventDefault()));
  addEventListener("pageshow", (event) => void (event.persisted && location.reload())); // its form was left busy
  on("submit", "form[data-send]", (form: HTMLFormElement, event) => {
    event.preventDefault();
    const body = bodyOf(form, event.submitter);
    // Quick keys each make a ruling, in their order. Elsewhere a second click must not spend twice.
    if (form.id === "ruling") rule(form, body);
    else if (!form.ariaBusy) void send(form, body);
  });
  on("change", "[data-sent-as]", async (picker: HTMLInputElement) => {
    try {
      await send(picker.form!, { [picker.dataset.sentAs!]: await upload(picker.files![0]!) });
    } catch (error) {
      say(picker.form!, (error as Error).message, "bad");
    }
  });
  for (const name of ["click", "auxclick"] as const) {
    on(name, 'a[href^="/api/"]', (link: HTMLAnchorElement, event) => {
      if (event.button > 1) return;
      event.preventDefault();
      download(link.href).catch((error: Error) => alert(error.message));
    });
  }
  on("change", "[data-submit]", (field: HTMLInputElement) => field.form!.requestSubmit());
  on("input", "[data-remember]", (field: HTMLInputElement) => {
    localStorage.setItem(NAME_KEY, field.value);
    fillInName();
  });
  on("click", "[data-copy]", async (button) => {
    const field = document.getElementById(button.dataset.copy!) as HTMLTextAreaElement;
    field.select();
    await navigator.clipboard.writeText(field.value);
    button.textContent = "Copied";
  });
  fillInName();
}
