// The start page: its tasks and previews.
import { debounced, request } from "./api";
import { changed } from "./uploads";

function showTask(form: HTMLFormElement): void {
  const options = form.querySelector<HTMLElement>("#options")!;
  const task = form.querySelector<HTMLInputElement>("[name=task]:checked")!.value;
  const workflow = task === "construct" ? task : (form.querySelector<HTMLInputElement>("[name=workflow]:checked")?.value ?? "");
  if (options.dataset.of !== workflow) {
    const fields = form.querySelector<HTMLTemplateElement>(`[data-options-of="${CSS.escape(workflow)}"]`);
    options.replaceChildren(fields?.content.cloneNode(true) ?? "");
    options.dataset.of = workflow;
  }
  for (const part of form.querySelectorAll<HTMLFieldSetElement>("[data-for]")) {
    part.hidden = part.disabled = !part.dataset.for!.split(" ").includes(task);
  }
}

/** Each task has its usual strategy, until the user picks one. */
function followTask(form: HTMLFormElement): void {
  let isPicked = false;
  form.addEventListener("input", ({ target }) => {
    const field = target as HTMLInputElement;
    isPicked ||= field.name === "workflow" || field.closest("#options") !== null;
    if (field.name !== "task" || isPicked) return;
    const usual = form.querySelector<HTMLInputElement>(`[name=workflow][value="${CSS.escape(field.dataset.strategy!)}"]`);
    if (usual) usual.checked = true;
  });
}

function keepPreview(field: HTMLTextAreaElement): void {
  const preview = document.getElementById(field.dataset.preview!)!;
  const update = debounced(150, async (isLatest) => {
    const answer = await request<{ html: string }>("POST", "/api/preview", { text: field.value }).catch((error: Error) => error);
    if (!isLatest()) return;
    if (answer instanceof Error) preview.textContent = answer.message;
    else preview.innerHTML = answer.html; // the server has escaped it
  });
  field.addEventListener("input", update);
}

export function watchStart(): void {
  const form = document.querySelector<HTMLFormElement>("form#start");
  if (!form) return;
  followTask(form);
  form.addEventListener("input", () => showTask(form));
  form.querySelectorAll<HTMLTextAreaElement>("[data-preview]").forEach(keepPreview);
  // The browser fills the fields in again after Back.
  addEventListener("pageshow", () => {
    showTask(form);
    for (const field of form.querySelectorAll<HTMLTextAreaElement>("[data-preview]")) if (field.value) changed(field);
  });
  showTask(form);
}
