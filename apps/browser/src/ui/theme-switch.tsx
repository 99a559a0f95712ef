import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Button } from "./button.tsx";

const KEY = "didactyl.theme.v1";

export function ThemeSwitch(): VNode {
  const [chosen, setChosen] = useState(() => localStorage.getItem(KEY));
  const dark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const other = dark ? "light" : "dark";
  useLayoutEffect(() => {
    if (chosen) document.documentElement.dataset.theme = chosen;
  }, [chosen]);

  function toggle(): void {
    setChosen(other);
    localStorage.setItem(KEY, other);
  }

  return (
    <Button kind="quiet" aria-label={`Switch to the ${other} theme`} onClick={toggle}>
      <svg class="theme-icon" viewBox="0 0 20 20" aria-hidden="true">
        <circle cx="10" cy="10" r="8" fill="none" stroke="currentColor" stroke-width="1.6" />
        <path d="M10 2a8 8 0 0 1 0 16z" fill="currentColor" />
      </svg>
    </Button>
  );
}
