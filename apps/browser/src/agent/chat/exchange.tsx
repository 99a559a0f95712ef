import type { PastCall } from "@didactyl/agent";
import { parseJson } from "@didactyl/util";
import type { VNode } from "preact";
import { Bubble } from "../../ui/bubble.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Notice } from "../../ui/notice.tsx";
import { Settled } from "./questions.tsx";
import type { Turn } from "./turns.ts";

const indented = (json: string): string => JSON.stringify(parseJson(json), null, 2) ?? json;

/** A Cashu token is money to whoever sees it. A pasted one may be wrapped. */
export const withoutTokens = (text: string): string =>
  text.replace(/cashu[AB](?:\s*[\w+/=-]{20,})+/gi, "[a Cashu token]");

function ToolCall({ call, isOver }: { call: PastCall; isOver: boolean }): VNode {
  const state = isOver && call.status === "running" ? "no result" : call.status;
  return (
    <details class="tool-call">
      <summary>
        <code>{call.tool}</code>
        <span class={state === "failed" ? "badge warn" : "badge"}>{state}</span>
      </summary>
      <pre>{indented(call.arguments)}</pre>
      {call.result && <pre>{indented(call.result)}</pre>}
    </details>
  );
}

export function Exchange({ turn }: { turn: Turn }): VNode {
  const { kind, at, text, calls, questions, answer, status, isDm } = turn;
  if (kind === "summary") {
    return (
      <details class="tool-call">
        <summary>Earlier messages, summarised</summary>
        <pre>{answer}</pre>
      </details>
    );
  }
  // When a tool is run by slash command, the answer is its result, which is already shown with the call.
  // After a withdrawn question, it is a note for the model.
  const said = calls.at(-1)?.result === answer || questions.at(-1)?.ending === "withdrawn" ? "" : answer;
  return (
    <>
      {text && (
        <Bubble own author={isDm ? "Admin, by DM" : "Admin"} at={at}>
          {withoutTokens(text)}
        </Bubble>
      )}
      {(said || calls.length + questions.length > 0 || status === "working") && (
        <Bubble author={kind === "notice" ? "Agent, unasked" : "Agent"} at={text ? undefined : at}>
          {calls.map((call, index) => (
            <ToolCall key={`${index} ${call.id}`} call={call} isOver={status !== "working"} />
          ))}
          {questions.map((question) => (
            <Settled key={question.code} {...question} />
          ))}
          {said && (status === "failed" ? <Notice kind="error">{said}</Notice> : <Markdown text={said} />)}
          {status === "working" && <span class="dot good working" role="img" aria-label="Working" />}
        </Bubble>
      )}
    </>
  );
}
