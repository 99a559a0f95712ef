/** A `ref` for a question that replaces the button which was pressed. Its last button must be the harmless one. */
export function focusLastButton(question: HTMLElement | null): void {
  question?.querySelector<HTMLElement>("button:last-of-type")?.focus();
}
