// Many servers leave a model's reasoning in its text, between delimiters that differ by model.

const TAGS = [
  "think",
  "thinking",
  "thought",
  "thoughts",
  "reasoning",
  "scratchpad",
  "seed:think",
  "mm:think",
  "reasoning_scratchpad",
];

const PAIRS = [
  ...TAGS.map((tag) => [`<${tag}>`, `</${tag}>`]),
  ["[think]", "[/think]"], // Mistral
  ["[thinking]", "[/thinking]"],
  ["<|inner_prefix|>", "<|inner_suffix|>"], // Apertus
  ["◁think▷", "◁/think▷"], // Kimi
  ["<|begin_of_thought|>", "<|end_of_thought|>"], // OpenThinker
  ["<|start_thinking|>", "<|end_thinking|>"], // Cohere
  ["<|channel>thought", "<channel|>"], // Gemma
  ["<|channel|>analysis<|message|>", "<|channel|>final<|message|>"], // gpt-oss
];
/** These wrap the answer itself. The first also ends gpt-oss's reasoning when a call follows it. */
const FRAMES = [
  "<|end|>",
  "<|start|>assistant",
  "<|return|>",
  "<|begin_of_solution|>",
  "<|end_of_solution|>",
  "<|start_response|>",
  "<|end_response|>",
];
const OPENERS = PAIRS.flatMap(([open]) => open ?? []);
const CLOSERS = PAIRS.flatMap(([, close]) => close ?? []);
const MARKS = [...OPENERS, ...CLOSERS, ...FRAMES];
const LONGEST_MARK = Math.max(...MARKS.map((mark) => mark.length));

const anyOf = (marks: string[]): string => marks.map((mark) => mark.replace(/[|[\]]/g, "\\$&")).join("|");
// A delimiter in code is the model talking about that delimiter.
const IN_ANSWER = new RegExp(`\`\`\`[^]*?\`\`\`|\`(?:${anyOf(MARKS)})\`|(${anyOf(MARKS)})`, "gi");
const IN_REASONING = new RegExp(`\`(?:${anyOf(CLOSERS)})\`|(${anyOf([...CLOSERS, "<|end|>"])})`, "gi");

export interface Visible {
  text: string;
  /** Reasoning ended that never began: the server's chat template wrote the opening tag. */
  openedByTemplate: boolean;
}

export function withoutThinking(content: string): Visible {
  let text = "";
  let from = 0;
  let thinking = false;
  let hasThought = false;
  let openedByTemplate = false;
  let openedAt = 0;
  for (let at = 0; ; ) {
    const pattern: RegExp = thinking ? IN_REASONING : IN_ANSWER;
    pattern.lastIndex = at;
    const match = pattern.exec(content);
    if (!match) break;
    at = pattern.lastIndex;
    const mark = match[1]?.toLowerCase();
    if (!mark) continue;
    if (!thinking && !hasThought && CLOSERS.includes(mark) && match.index > 0) {
      openedByTemplate = true;
      text = "";
    } else if (!thinking) text += content.slice(from, match.index);
    hasThought ||= thinking;
    thinking = OPENERS.includes(mark);
    openedAt = match.index;
    from = at;
  }
  // In "the <think> tag", with no end to it, the model is talking about the delimiter.
  const isMention = /\w $/.test(content.slice(0, openedAt).slice(-2)) && /^[ .,]/.test(content.slice(from));
  const rest = !thinking ? content.slice(from) : isMention ? content.slice(openedAt) : "";
  return { text: (text + rest).trim(), openedByTemplate };
}

/** For text that is still arriving: also holds back what may turn out to be a delimiter. */
export function visibleSoFar(content: string, startsThinking: boolean): string {
  let end = Math.max(0, content.length - LONGEST_MARK);
  const isUndecided = (tail: string): boolean => MARKS.some((mark) => mark !== tail && mark.startsWith(tail));
  while (end < content.length && !isUndecided(content.slice(end).toLowerCase())) end++;
  return withoutThinking((startsThinking ? "<think>" : "") + content.slice(0, end)).text;
}
