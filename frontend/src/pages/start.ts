// The start page: its tasks, previews and uploads.
import { debounced, on, request, upload } from "./api";
import { say } from "./forms";

function showTask(form: HTMLFormElement): void {
  const task = form.querySelector<HTMLInputElement>("[name=task]:checked")!.value;
  for (const part of form.querySelectorAll<HTMLFieldSetElement>("[data-for]")) {
    part.hidden = part.disabled = !part.dataset.for!.split(" ").includes(task);
  }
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

function listed(name: string, list: string, id: string, changed: () => void): HTMLElement {
  const [item, field, remove] = [document.createElement("li"), document.createElement("input"), document.createElement("button")];
  Object.assign(field, { type: "hidden", name: list, value: id }).dataset.list = "";
  Object.assign(remove, { type: "button", textContent: "×", ariaLabel: `Leave out ${name}` }).onclick = () => {
    item.remove();
    changed();
  };
  item.append(name, field, remove);
  return item;
}

export function watchStart(): void {
  const form = document.querySelector<HTMLFormElement>("form#start");
  if (!form) return;
  const changed = (field: Element = form) => field.dispatchEvent(new Event("input", { bubbles: true }));
  on("change", "#start [type=file]", async (picker: HTMLInputElement) => {
    try {
      say(form, "");
      for (const file of picker.files!) {
        const id = await upload(file);
        if (picker.dataset.into) {
          const read = await request<{ text: string; warning: string }>("GET", `/api/uploads/${encodeURI(id)}`);
          const field = document.getElementById(picker.dataset.into) as HTMLTextAreaElement;
          field.value = read.text;
          say(form, read.warning && `${file.name} is read as text, so its formulas may be garbled. Look at the preview.`);
          changed(field);
        } else {
          picker.closest("fieldset")!.querySelector(".uploads")!.append(listed(file.name, picker.id, id, changed));
          changed();
        }
      }
    } catch (error) {
      say(form, (error as Error).message, "bad");
    }
    picker.value = "";
  });
  form.addEventListener("input", () => showTask(form));
  form.querySelectorAll<HTMLTextAreaElement>("[data-preview]").forEach(keepPreview);
  // The browser fills the fields in again after Back.
  addEventListener("pageshow", () => {
    showTask(form);
    for (const field of form.querySelectorAll<HTMLTextAreaElement>("[data-preview]")) if (field.value) changed(field);
  });
  showTask(form);
}
