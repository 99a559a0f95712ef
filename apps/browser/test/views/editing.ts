import { card, sees } from "./agent.ts";

/** Waits for `text` in a skill's preview. Over Nostr that is made only on request. */
export async function seesInPreview(page, text) {
  const preview = card(page, "What the model will see");
  const ask = preview.getByRole("button", { name: "Show the prompt" });
  if (await ask.count()) await ask.click();
  await sees(preview, text);
}

/** Submits a field's form, and types `text` before the agent can have answered. */
export function submitAndType(field, text) {
  return field.evaluate(async (input, value) => {
    input.form.requestSubmit();
    await Promise.resolve();
    input.value = value;
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }, text);
}
