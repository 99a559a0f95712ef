import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";

interface SecretFieldProps {
  label: string;
  hint: string;
  value: string;
  onValue(value: string): void;
  /** The height of the text area that shows it. Left out, it is shown in one line. */
  rows?: number;
  /** Makes Enter part the words, where it would submit the form. */
  takesWords?: boolean;
  autocomplete?: string;
}

/** A masked input has no line breaks, so a space stands for each. */
function spaceForEnter(event: KeyboardEvent & { currentTarget: HTMLInputElement }): void {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  const field = event.currentTarget;
  field.setRangeText(" ", field.selectionStart ?? 0, field.selectionEnd ?? 0, "end");
  field.dispatchEvent(new Event("input"));
}

/** A masked input, with a button that shows what was typed. */
export function SecretField({ label, hint, onValue, rows, takesWords, ...rest }: SecretFieldProps): VNode {
  const id = useId();
  const [isShown, setShown] = useState(false);
  const shared = {
    id,
    class: "input",
    // Some browsers send a text away to check its spelling.
    spellcheck: false,
    autocorrect: "off",
    autocapitalize: "off" as const,
    autocomplete: "off",
    "aria-describedby": `${id}-hint`,
    onInput: (event: { currentTarget: { value: string } }) => onValue(event.currentTarget.value),
    ...rest,
  };
  return (
    <div class="field secret">
      <label for={id}>{label}</label>
      {isShown && rows ? (
        <textarea rows={rows} {...shared} />
      ) : (
        <input
          {...shared}
          type={(isShown ? "text" : "password") as "text"}
          value={rest.value.replaceAll("\n", " ")}
          enterkeyhint={takesWords ? "enter" : undefined}
          onKeyDown={takesWords ? spaceForEnter : undefined}
        />
      )}
      <Button onClick={() => setShown(!isShown)}>
        {isShown ? "Hide" : "Show"}
        <span class="unseen"> {label.toLowerCase()}</span>
      </Button>
      <p id={`${id}-hint`} class="muted small">
        {hint}
      </p>
    </div>
  );
}
