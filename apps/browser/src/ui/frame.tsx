import type { ComponentChildren, RefObject, VNode } from "preact";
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

/**
 * A row of tabs scrolls. This brings its current tab into view when that tab or the window's size changes, but not at
 * every redraw, which would undo the user's scrolling.
 */
function useCurrentTabsInView(): RefObject<HTMLElement | null> {
  const header = useRef<HTMLElement>(null);
  const shown = useRef(new WeakMap<Element, Element>());
  useEffect(() => {
    function reveal(resize?: Event): void {
      for (const row of header.current?.querySelectorAll("nav") ?? []) {
        const current = row.querySelector('[aria-current="page"]');
        if (!current || (!resize && shown.current.get(row) === current)) continue;
        shown.current.set(row, current);
        const [outer, inner] = [row.getBoundingClientRect(), current.getBoundingClientRect()];
        row.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
      }
    }
    reveal();
    addEventListener("resize", reveal);
    return () => removeEventListener("resize", reveal);
  });
  return header;
}

export function Frame({ nav, status, children }: FrameProps): VNode {
  const header = useCurrentTabsInView();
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
