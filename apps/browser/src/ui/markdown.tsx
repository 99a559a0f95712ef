import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useLoaded } from "./use-loaded.ts";

/** Parsing can take quadratic time, so longer text is shown as it is. */
const MAX_LENGTH = 20_000;

/** Safe for anyone's text. The parser loads on first use, and until then the text is shown plain. */
export function Markdown({ text }: { text: string }): VNode {
  const element = useRef<HTMLDivElement>(null);
  const { value: library } = useLoaded(() => import("./render-markdown.ts"), []);
  useLayoutEffect(() => {
    let rendered: DocumentFragment | undefined;
    try {
      if (text.length <= MAX_LENGTH) rendered = library?.renderMarkdown(text);
    } catch {
      // Nesting deep enough to overflow the parser's stack is shown plain too.
    }
    element.current?.classList.toggle("plain", !rendered);
    element.current?.replaceChildren(rendered ?? text);
  }, [text, library]);
  return <div class="markdown" ref={element} />;
}
