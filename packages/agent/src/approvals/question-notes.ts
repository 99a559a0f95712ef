// What the admin and the model are told when a message meets an open question and does not answer it.
import type { Run } from "../runs/schema.ts";

const NOTES = {
  withdrawn: {
    admin: "Your message withdrew my question, so I did not do what it asked about.",
    model:
      "This message withdrew an approval question. The calls that it asked about were not approved and did not run.",
  },
  open: {
    admin: "An earlier question of mine is still open, and this did not answer it. Reply to it, or see /status.",
    model: "An earlier approval question is still open. This message does not answer it, and you cannot.",
  },
};

/** The note goes ahead of the run's next words, since a question must end in its closing lines. */
export const withQuestionNote = ({ otherQuestion }: Run, text: string): string =>
  otherQuestion ? `(${NOTES[otherQuestion].admin})\n\n${text}` : text;

/** The line for the message's `<context>` block. It is fixed words, so it carries no label. */
export const questionContext = ({ otherQuestion }: Pick<Run, "otherQuestion">): string | undefined =>
  otherQuestion && NOTES[otherQuestion].model;

/** The clean view does without that line, since foreign text may be why there was a question. */
export const noteShownTo = ({ view, plan }: Run): string | undefined => (view === "clean" ? undefined : plan?.note);
