import { messageOf } from "@didactyl/util";
import { isValidElement, type VNode } from "preact";
import { useState } from "preact/hooks";
import { Notice } from "./notice.tsx";

export interface Action {
  busy: boolean;
  /** What the last run threw, or the string or notice that it gave, ready to show. */
  report: VNode | undefined;
  /** Does nothing while an earlier run is under way. */
  run(work: () => Promise<unknown>): Promise<void>;
}

export function useAction(): Action {
  const [{ busy, report }, setState] = useState<{ busy: boolean; report?: VNode }>({ busy: false });
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (busy) return;
    setState({ busy: true });
    try {
      const said = await work();
      setState({
        busy: false,
        report: typeof said === "string" ? <Notice>{said}</Notice> : isValidElement(said) ? said : undefined,
      });
    } catch (error) {
      setState({ busy: false, report: <Notice kind="error">{messageOf(error)}</Notice> });
    }
  }
  return { busy, report, run };
}
