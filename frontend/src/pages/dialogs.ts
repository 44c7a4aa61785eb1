import { on, request } from "./api";

interface Change {
  claim: string;
  title: string;
  before: string;
  after: string;
}

const MOST_LISTED = 200;

async function listWhatFalls(list: HTMLElement, confirm: HTMLButtonElement): Promise<void> {
  const show = (lines: string[]) =>
    list.replaceChildren(...lines.map((line) => Object.assign(document.createElement("li"), { textContent: line })));
  confirm.disabled = true;
  show(["…"]);
  try {
    const changes = await request<Change[]>("GET", list.dataset.falls!);
    const lines = changes.slice(0, MOST_LISTED).map((each) => `${each.title} (${each.claim}): from ${each.before} to ${each.after}`);
    if (changes.length > MOST_LISTED) lines.unshift(`${changes.length} claims in all, of which the first are:`);
    show(lines.length ? lines : ["No label changes, but the claim cannot be promoted while your objection stands."]);
    confirm.disabled = false;
  } catch (error) {
    show([(error as Error).message]);
  }
}

export function watchDialogs(): void {
  on("click", "[data-open]", (button) => {
    const dialog = document.getElementById(button.dataset.open!) as HTMLDialogElement;
    const form = dialog.querySelector("form")!;
    const paragraph = button.closest<HTMLElement>("[data-quote]");
    if (paragraph) {
      form.querySelector<HTMLInputElement>("[name=quote]")!.value = paragraph.dataset.quote!;
      form.querySelector("[data-quoted]")!.replaceChildren(paragraph.querySelector(".prose")!.cloneNode(true));
    }
    const falls = form.querySelector<HTMLElement>("[data-falls]");
    if (falls) void listWhatFalls(falls, form.querySelector("button.primary")!);
    form.querySelector("output")!.textContent = "";
    form.dispatchEvent(new Event("input"));
    dialog.showModal();
  });
  on("click", "[data-close]", (button) => button.closest("dialog")!.close());
}
