import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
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
  const header = useRef<HTMLElement>(null);
  const shown = useRef(new WeakMap<Element, Element>());
  // A row of tabs scrolls. Its current tab is brought into view once, so that a redraw does not undo the user's scrolling.
  useEffect(() => {
    for (const row of header.current?.querySelectorAll("nav") ?? []) {
      const current = row.querySelector('[aria-current="page"]');
      if (!current || shown.current.get(row) === current) continue;
      shown.current.set(row, current);
      const [outer, inner] = [row.getBoundingClientRect(), current.getBoundingClientRect()];
      row.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
    }
  });
  return (
    <div class="frame">
      <header class="masthead" ref={header}>
        <span class="brand">
          <Logo />
          <span>Didactyl</span>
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
