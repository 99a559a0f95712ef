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

/** The lines for the message's `<context>` block. They are fixed words, so they carry no label. */
export const questionContext = ({ otherQuestion }: Pick<Run, "otherQuestion">): string[] =>
  otherQuestion ? [NOTES[otherQuestion].model] : [];
