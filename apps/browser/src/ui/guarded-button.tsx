import type { ComponentProps, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Button } from "./button.tsx";

/** The longest gap between the two clicks of a double click, by the usual setting. */
const DOUBLE_CLICK_MS = 500;

interface GuardedButtonProps extends Pick<ComponentProps<typeof Button>, "kind" | "onBlur" | "children"> {
  /** Names what a press would now agree to. With none, presses count at once. */
  subject?: string;
  /** Unlike `disabled`, it lets the button keep the focus. */
  busy?: boolean;
  onPress(): void;
}

/**
 * For a press that must be meant. The second half of a double click or tap can land on a button that has only just
 * appeared, moved or changed its meaning. So this one ignores presses for a moment whenever `subject` is new.
 */
export function GuardedButton({ subject, busy, onPress, ...rest }: GuardedButtonProps): VNode {
  const [steady, setSteady] = useState<string>();
  useEffect(() => {
    setSteady(undefined);
    const timer = setTimeout(() => setSteady(subject), DOUBLE_CLICK_MS);
    return () => clearTimeout(timer);
  }, [subject]);
  const isHeld = Boolean(busy) || (subject !== undefined && steady !== subject);
  return (
    <Button
      {...rest}
      aria-disabled={isHeld}
      onClick={({ detail: clicks }) => !isHeld && clicks <= 1 && onPress()}
      onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
    />
  );
}
