import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

interface PageProps {
  title: string;
  lead: string;
  action?: VNode;
  wide?: boolean;
  children: ComponentChildren;
}

/** A view's column. Its heading takes the focus, so that the keyboard and a screen reader start there. */
export function Page({ title, lead, action, wide, children }: PageProps): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    if (!document.activeElement?.closest(".page")) heading.current?.focus();
  }, []);
  return (
    <div class={wide ? "page wide" : "page"}>
      <header class="row">
        <div class="grow">
          <h1 tabIndex={-1} ref={heading}>
            {title}
          </h1>
          <p class="muted">{lead}</p>
        </div>
        {action}
      </header>
      {children}
    </div>
  );
}
