import type { VNode } from "preact";

/** The logo: two claws. */
export function Logo(): VNode {
  return (
    <svg class="mark" viewBox="3 3 26 26" aria-hidden="true">
      <path d="M7 26C5.5 16 9.5 8 18 5c-4.5 6-5.5 13-4 21zM17 26c-1-8 2-14 9.5-16.5C23 14 22.3 19.5 23.5 26z" />
    </svg>
  );
}
