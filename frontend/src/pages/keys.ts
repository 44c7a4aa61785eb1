// One key presses the element that has it as data-key.
export function watchKeys(): void {
  document.addEventListener("keydown", (event) => {
    const isTyping = (event.target as Element).closest("input:not([type=checkbox]), textarea, select, [contenteditable]");
    if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    const target = [...document.querySelectorAll<HTMLElement>("[data-key]")].find((each) => each.dataset.key === event.key);
    if (target) event.preventDefault();
    target?.click();
  });
}
