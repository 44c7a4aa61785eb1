// Files that are picked in a form with a forecast. Each is uploaded at once, and the form sends its id.
import { on, request, upload } from "./api";
import { say } from "./forms";

export function changed(field: Element): void {
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

function listed(name: string, field: string, id: string, removed: () => void): HTMLElement {
  const [item, hidden, remove] = [document.createElement("li"), document.createElement("input"), document.createElement("button")];
  Object.assign(hidden, { type: "hidden", name: field, value: id });
  Object.assign(remove, { type: "button", textContent: "×", ariaLabel: `Leave out ${name}` }).onclick = () => {
    item.remove();
    removed();
  };
  item.append(name, hidden, remove);
  return item;
}

/** Nothing for a paper. A list that cannot be read is named by the forecast. */
async function columnChoice(name: string, id: string): Promise<HTMLElement[]> {
  type Choice = { columns: Record<string, string>; usual: string | null };
  const choice = await request<Choice>("GET", `/api/columns/${encodeURI(id)}`).catch(() => null);
  const columns = Object.entries(choice?.columns ?? {});
  if (!columns.length) return [];
  const [part, label, select] = [document.createElement("fieldset"), document.createElement("label"), document.createElement("select")];
  const usual = choice!.usual;
  select.name = `columns.${id.split("/")[0]}`;
  select.append(new Option(usual ?? "Choose a column", ""));
  select.append(...columns.filter(([column]) => column !== usual).map(([column, cell]) => new Option(`${column}: ${cell}`, column)));
  label.append(`Column of the statements in ${name}`, select);
  part.dataset.for = "campaign";
  part.append(label);
  return [part];
}

/** A text goes into its box. A PDF stays a file, since its formulas would be garbled there. */
async function takeText(picker: HTMLInputElement, name: string, id: string): Promise<void> {
  const read = await request<{ text: string; warning: string; is_pdf: boolean }>("GET", `/api/uploads/${encodeURI(id)}`);
  const box = document.getElementById(picker.dataset.into!) as HTMLTextAreaElement;
  const attached = picker.closest("fieldset")!.querySelector(".uploads")!;
  attached.replaceChildren();
  if (read.is_pdf) {
    const item = listed(name, picker.dataset.asFile!, id, () => {
      box.disabled = false;
      changed(box);
    });
    item.firstChild!.after(": a model will transcribe it first");
    attached.append(item);
  }
  box.value = read.text;
  box.disabled = read.is_pdf;
  say(picker.form!, read.warning);
  changed(box);
}

export function watchUploads(): void {
  on("change", "form[data-forecast] [type=file]", async (picker: HTMLInputElement) => {
    const form = picker.form!;
    try {
      say(form, "");
      for (const file of picker.files!) {
        const id = await upload(file);
        if (picker.dataset.into) {
          await takeText(picker, file.name, id);
        } else if (picker.dataset.one) {
          picker.closest("fieldset")!.querySelector(".uploads")!.replaceChildren(listed(file.name, picker.dataset.one, id, () => changed(form)));
          changed(form);
        } else {
          const item = listed(file.name, picker.id, id, () => changed(form));
          item.querySelector("input")!.dataset.list = "";
          if (picker.id === "papers") item.append(...(await columnChoice(file.name, id)));
          picker.closest("fieldset")!.querySelector(".uploads")!.append(item);
          changed(form);
        }
      }
    } catch (error) {
      say(form, (error as Error).message, "bad");
    }
    picker.value = "";
  });
}
