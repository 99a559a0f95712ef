import type { VNode } from "preact";

const BAR = /^│ ?/;
const FENCE = "```";

/** The lines of a paragraph, in runs that are all quoted or all the agent's own. */
function partsOf(paragraph: string): { isQuoted: boolean; lines: string[] }[] {
  const parts: ReturnType<typeof partsOf> = [];
  for (const line of paragraph.split("\n")) {
    if (line === FENCE) continue;
    const isQuoted = BAR.test(line);
    if (parts.at(-1)?.isQuoted !== isQuoted) parts.push({ isQuoted, lines: [] });
    parts.at(-1)?.lines.push(line.replace(BAR, ""));
  }
  return parts;
}

/**
 * The text of a request for approval, whole and never as Markdown. What it quotes goes in a box, in place of the bars
 * and fences that mark it in a DM, so that a line which wraps cannot pass for the agent's own.
 */
export function QuestionText({ text }: { text: string }): VNode {
  return (
    <div class="question-text">
      {text.split("\n\n").map((paragraph, index) => (
        <div key={index}>
          {partsOf(paragraph).map(({ isQuoted, lines }, at) => {
            const Part = isQuoted ? "blockquote" : "p";
            return <Part key={at}>{`${lines.join("\n")}\n`}</Part>;
          })}
        </div>
      ))}
    </div>
  );
}
