import type { SettledQuestion } from "@didactyl/agent";
import type { VNode } from "preact";
import { Notice } from "../../ui/notice.tsx";
import { useLoaded } from "../../ui/use-loaded.ts";
import type { View } from "../view.ts";

const ENDINGS: Record<SettledQuestion["ending"], string> = {
  approved: "Approved",
  allowed: "Approved, with more of the same allowed",
  denied: "Denied",
  expired: "Not answered in time",
  withdrawn: "Withdrawn",
};

/** What waits for the admin's answer. The cards load with the first question. */
export function Questions(view: View): VNode | null {
  const isAsking = view.status.approvals.length + view.session.clickRequests().length > 0;
  const { value: cards, error } = useLoaded(async () => isAsking && import("./open-questions.tsx"), [isAsking]);
  if (cards) return <cards.OpenQuestions {...view} />;
  return error ? <Notice kind="error">A question could not be shown. Reload the page. {error}</Notice> : null;
}

export function Settled({ title, ending }: SettledQuestion): VNode {
  return (
    <p class="settled small">
      <b>{ENDINGS[ending]}:</b> {title}
    </p>
  );
}
