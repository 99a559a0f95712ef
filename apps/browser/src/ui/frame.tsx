import type { ComponentChildren, VNode } from "preact";
import { Logo } from "./logo.tsx";
import { ThemeSwitch } from "./theme-switch.tsx";

interface FrameProps {
  nav?: ComponentChildren;
  /** Goes before the theme switch. */
  status?: ComponentChildren;
  /** The content of `main`: usually one element of class `page`, `page narrow` or `chat`. */
  children: ComponentChildren;
}

export function Frame({ nav, status, children }: FrameProps): VNode {
  return (
    <div class="frame">
      <header class="masthead">
        <span class="brand">
          <Logo />
          Didactyl
        </span>
        {nav}
        <div class="masthead-end">
          {status}
          <ThemeSwitch />
        </div>
      </header>
      <main>{children}</main>
    </div>
  );
}
