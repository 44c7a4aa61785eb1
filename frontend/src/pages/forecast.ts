// A form with data-forecast can be sent only while the forecast that it shows is that of its fields.
import { debounced, request } from "./api";
import { bodyOf } from "./forms";

function watch(form: HTMLFormElement): void {
  const show = (text: string, isPlan: boolean) => {
    const shown = form.querySelector<HTMLElement>(".forecast")!;
    shown.textContent = text;
    shown.classList.toggle("refused", !isPlan);
    form.querySelector<HTMLButtonElement>("button.primary")!.disabled = !isPlan;
  };
  const ask = debounced(350, async (isLatest) => {
    const answer = await request<{ in_words: string }>("POST", form.dataset.forecast!, bodyOf(form)).catch((error: Error) => error);
    if (isLatest()) show(answer instanceof Error ? answer.message : answer.in_words, !(answer instanceof Error));
  });
  form.addEventListener("input", () => {
    form.querySelector<HTMLButtonElement>("button.primary")!.disabled = true;
    ask();
  });
}

export function watchForecasts(): void {
  document.querySelectorAll<HTMLFormElement>("form[data-forecast]").forEach(watch);
}
