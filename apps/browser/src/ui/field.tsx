import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";

interface FieldProps {
  label: string;
  value: string;
  onValue(value: string): void;
  hint?: ComponentChildren;
  /** Goes between the input and its hint. */
  notice?: VNode;
  /** Makes it a text area. */
  rows?: number;
  /** Makes it a list to choose from: the label of each value. */
  options?: Record<string, string>;
  type?: "password" | "search";
  placeholder?: string;
  autocomplete?: string;
  required?: boolean;
  readOnly?: boolean;
}

/** A labelled input. Spell checking is off, since some browsers send the text away for it and this may be a key. */
export function Field({ label, onValue, hint, notice, rows, options, type, ...rest }: FieldProps): VNode {
  const id = useId();
  const shared = {
    id,
    class: "input",
    spellcheck: false,
    autocapitalize: "off" as const,
    autocomplete: "off",
    "aria-describedby": hint ? `${id}-hint` : undefined,
    onInput: (event: { currentTarget: { value: string } }) => onValue(event.currentTarget.value),
    ...rest,
  };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <select {...shared}>
          {Object.entries(options).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      ) : rows ? (
        <textarea rows={rows} {...shared} />
      ) : (
        <input type={type as "text"} {...shared} />
      )}
      {notice}
      {hint && (
        <p id={`${id}-hint`} class="muted small">
          {hint}
        </p>
      )}
    </div>
  );
}
