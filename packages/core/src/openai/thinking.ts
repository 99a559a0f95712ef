// A tag between backticks is the model talking about the tag.
const TAG = /`<\/?think(?:ing)?>`|<(\/?)think(?:ing)?>/gi;

export interface Visible {
  text: string;
  /** Reasoning ended that never began: the server's chat template wrote the opening tag. */
  openedByTemplate: boolean;
}

export function withoutThinking(content: string): Visible {
  let text = "";
  let from = 0;
  let thinking = false;
  let openedByTemplate = false;
  for (const { 0: tag, 1: slash, index } of content.matchAll(TAG)) {
    if (slash === undefined) continue;
    if (!thinking && slash) {
      openedByTemplate = true;
      text = "";
    } else if (!thinking) {
      text += content.slice(from, index);
    }
    thinking = !slash;
    from = index + tag.length;
  }
  return { text: (thinking ? text : text + content.slice(from)).trim(), openedByTemplate };
}

/** For text that is still arriving: also holds back what may turn out to be a tag. */
export function visibleSoFar(content: string, startsThinking: boolean): string {
  const start = content.lastIndexOf("<");
  const tail = content.slice(start).toLowerCase();
  const undecided = start >= 0 && ("<thinking".startsWith(tail) || "</thinking".startsWith(tail));
  const decided = undecided ? content.slice(0, start) : content;
  return withoutThinking(startsThinking ? `<think>${decided}` : decided).text;
}
