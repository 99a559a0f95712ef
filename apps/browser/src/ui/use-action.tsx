import { messageOf } from "@didactyl/util";
import { type ComponentChildren, isValidElement, type VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Notice } from "./notice.tsx";
import { useOnline } from "./use-online.ts";

export interface Action {
  busy: boolean;
  /**
   * What the last run threw, or the string or notice that it gave, ready to show. It goes when the fields around it are
   * edited or submitted, and when the device comes back online.
   */
  report: VNode | undefined;
  /** Does nothing while an earlier run is under way. */
  run(work: () => Promise<unknown>): Promise<void>;
}

interface ReportProps {
  /** The events of nearby fields after which it no longer holds. */
  until: string[];
  onEnd(): void;
  children: ComponentChildren;
}

function Report({ until, onEnd, children }: ReportProps): VNode {
  const element = useRef<HTMLDivElement>(null);
  useOnline(onEnd);
  useLayoutEffect(() => {
    const scope = element.current?.closest(":is(form, li, .card, .page):has(.field)");
    const listening = new AbortController();
    // A submit must end the old report before its own run begins. An edit must first reach its field, or the redraw
    // would put the old text back.
    for (const name of until)
      scope?.addEventListener(name, onEnd, { capture: name === "submit", signal: listening.signal });
    return () => listening.abort();
  }, [until, onEnd]);
  return (
    <div class="report" ref={element}>
      {children}
    </div>
  );
}

export function useAction(): Action {
  const [{ busy, report }, setState] = useState<{ busy: boolean; report?: VNode }>({ busy: false });
  const isRunning = useRef(false);

  async function run(work: () => Promise<unknown>): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ busy: true });
    // Someone who is typing when the report comes would wipe it unread with the next key.
    let until = ["input", "submit"];
    const onInput = (): void => {
      until = ["submit"];
    };
    addEventListener("input", onInput);
    let said: unknown;
    try {
      said = await work();
    } catch (error) {
      said = <Notice kind="error">{messageOf(error)}</Notice>;
    }
    removeEventListener("input", onInput);
    isRunning.current = false;
    const notice = typeof said === "string" ? <Notice>{said}</Notice> : isValidElement(said) ? said : undefined;
    const end = (): void => setState({ busy: isRunning.current });
    setState({
      busy: false,
      report: notice && (
        <Report until={until} onEnd={end}>
          {notice}
        </Report>
      ),
    });
  }
  return { busy, report, run };
}
