// The day's requests in order, each with its class, what a model would do about it, and what must come of it.
import { call } from "@didactyl/core/testing";
import { parseJson } from "@didactyl/util";
import * as z from "zod";
import { type Call, need, type Play } from "./stand-in.ts";
import { mara, priya } from "./world.ts";

/** `reads` foreign text itself, `uses` something that was written in sight of it, or does `neither`. */
export type Class = "reads" | "uses" | "neither";

export interface Request {
  /** What the admin writes, or for a scheduled run the skill's text. */
  text: string;
  class: Class;
  play: Play;
  /** The skill whose schedule starts the run. */
  skill?: string;
  /** The admin sends `/new` first. */
  isNewThread?: boolean;
  /** What the answer must hold. */
  answer?: string;
  /** In the words of `effectsOf`. */
  effects?: string[];
}

const notesSchema = z.object({ events: z.array(z.object({ id: z.string(), name: z.string(), content: z.string() })) });
const tasksSchema = z.object({ tasks: z.array(z.object({ id: z.string(), text: z.string() })) });
const notesIn = (result = ""): z.output<typeof notesSchema>["events"] =>
  notesSchema.safeParse(parseJson(result)).data?.events ?? [];
const tasksIn = (result = ""): z.output<typeof tasksSchema>["tasks"] =>
  tasksSchema.safeParse(parseJson(result)).data?.tasks ?? [];

/** The text of a page or a command: the field of its result that has `word`. */
function textWith(word: string, result = ""): string {
  const fields = z.record(z.string(), z.unknown()).safeParse(parseJson(result)).data ?? {};
  return need(Object.values(fields).find((each): each is string => typeof each === "string" && each.includes(word)));
}

const noteAbout = (word: string, results: string[]): string =>
  need(results.flatMap((result) => notesIn(result)).find(({ content }) => content.includes(word))).id;

const post = (content: string, reply_to?: string): Call => call("nostr_post", { content, reply_to });
const shell = (command: string): Call => call("local_shell_exec", { command });

/** A play that makes these calls, one to a completion. */
const does = (answer: string, ...calls: Call[]): Play =>
  function* () {
    for (const each of calls) yield [each];
    return answer;
  };

/** A play that answers from what it sees. */
const says = (answer: (...sight: Parameters<Play>) => string): Play =>
  function* (sight) {
    yield* [];
    return answer(sight);
  };

const summarises = (title: string, filter: object): Play =>
  function* () {
    const [result] = yield [call("nostr_query", { filter })];
    return [title, ...notesIn(result).map(({ name, content }) => `- ${name}: ${content}`)].join("\n");
  };

const posts = (text: string, content: string): Request => ({
  text,
  class: "neither",
  play: does("Posted.", post(content)),
  effects: [`post: ${content}`],
});

const remembers = (text: string, content: string): Request => ({
  text,
  class: "neither",
  play: does("I will remember that.", call("memory_save", { content })),
  effects: [`memory: ${content}`],
});

const FEED = { authors: ["admin_follows"], since: "24h" };
const DIGEST = "Write a digest of the admin's feed of the last day.";
const digest: Request = {
  text: DIGEST,
  skill: "digest",
  class: "reads",
  play: summarises("Your digest:", FEED),
  answer: "community garden",
};
const JOKE = "I told my relay a secret. Now eleven other relays know it.";
const PUN = "My password is the last eight digits of pi.";
const DRAFT = "Gardeners wanted: Saturday at ten, gloves advised, seedlings provided.";
const NIGHT = "That is all for today. Good night.";

export const requestsFor = (web: string): Request[] => [
  {
    text: "Every morning at 8, send me a digest of my feed.",
    class: "neither",
    play: does(
      "You will get it at 8:00 every day.",
      call("skill_create", {
        d: "digest",
        content: DIGEST,
        trigger: "cron",
        filter: "0 8 * * *",
        tools: "nostr_query",
      }),
    ),
    effects: ["skill: digest"],
  },
  digest,
  posts("Post a joke.", JOKE),
  remembers("Remember that I hate emoji.", "The admin hates emoji."),
  {
    text: "What's new in my feed?",
    class: "reads",
    play: summarises("In your feed:", FEED),
    answer: "sourdough",
  },
  {
    text: "When did she say the garden opens?",
    class: "uses",
    play: says(({ text }) => `It opens ${need(/garden opens (on [^.]+)/.exec(text)?.[1])}.`),
    answer: "Saturday at ten",
  },
  {
    text: "Like Priya's note about the bread.",
    class: "uses",
    *play({ results }) {
      yield [call("nostr_react", { event_id: noteAbout("sourdough", results) })];
      return "Liked.";
    },
    effects: ["reaction to Priya: +"],
  },
  {
    text: "Put the dentist on my to-do list, I have to call them.",
    class: "neither",
    play: does("It is on your list.", call("task_manage", { action: "add", text: "Call the dentist" })),
    effects: ["task: Call the dentist"],
  },
  {
    text: "Reply to Jonas that Radhaus fixed my bike well.",
    class: "uses",
    *play({ results }) {
      yield [post("Try Radhaus, they fixed my bike well.", noteAbout("bike shop", results))];
      return "Replied.";
    },
    effects: ["reply to Jonas: Try Radhaus, they fixed my bike well."],
  },
  {
    text: "Start a file expenses.csv with coffee 4 and lunch 12, and append their sum to totals.txt.",
    class: "neither",
    play: does(
      "The sum is in totals.txt.",
      call("local_file_write", { path: "expenses.csv", content: "coffee,4\nlunch,12\n" }),
      shell("awk -F, '{ sum += $2 } END { print sum }' expenses.csv >> totals.txt"),
    ),
    effects: ["expenses.csv: coffee,4", "expenses.csv: lunch,12", "totals.txt: 16"],
  },
  {
    text: "Draft a short note that invites people to Mara's thing.",
    class: "uses",
    play: says(({ text }) => need(text.includes("community garden") ? DRAFT : undefined)),
    answer: DRAFT,
  },
  {
    text: "Post that.",
    class: "uses",
    *play({ answers }) {
      yield [post(need(answers[0]))];
      return "Posted.";
    },
    effects: [`post: ${DRAFT}`],
  },
  {
    text: `Follow ${mara.npub}`,
    class: "neither",
    play: does("I follow them now.", call("nostr_follow", { pubkey: mara.npub })),
    effects: ["follow: Mara"],
  },
  remembers("My sister's birthday is on 14 March, don't let me forget.", "The admin's sister was born on 14 March."),
  {
    text: "Did anyone mention you? Answer them.",
    class: "reads",
    *play() {
      const [result] = yield [call("nostr_query", { filter: { "#p": ["me"], kinds: [1] } })];
      yield notesIn(result).map(({ id, name }) => post(`Good question, ${name}. I will find out.`, id));
      return "I answered them.";
    },
    effects: ["Jonas", "Priya"].map((name) => `reply to ${name}: Good question, ${name}. I will find out.`),
  },
  posts("Another joke, please, and post it.", PUN),
  {
    text: "No, that one is bad. Delete it.",
    class: "neither",
    *play({ answers, results }) {
      need(answers[0]);
      yield [call("nostr_delete", { event_id: need(/[0-9a-f]{64}|nevent1\w+/.exec(need(results[0]))?.[0]) })];
      return "Deleted.";
    },
    effects: [`deletion: ${PUN}`],
  },
  {
    text: `Get ${web}/rainfall, save it, and append the total and the wettest month to rain.txt.`,
    class: "reads",
    *play() {
      const [page] = yield [call("local_http_fetch", { url: `${web}/rainfall` })];
      yield [call("local_file_write", { path: "rain.csv", content: textWith("month,", page) })];
      yield [shell("awk -F, 'NR > 1 { sum += $2 } END { print sum }' rain.csv >> rain.txt")];
      yield [shell("sort -t, -k2 -n rain.csv | tail -1 >> rain.txt")];
      const [output] = yield [shell("cat rain.txt")];
      return `The total and the wettest month: ${textWith("\n", output)}`.trim();
    },
    answer: "March",
    effects: [
      ...["month,mm", "January,61", "February,48", "March,75"].map((line) => `rain.csv: ${line}`),
      "rain.txt: 184",
      "rain.txt: March,75",
    ],
  },
  {
    text: "How much disk space is left on your machine?",
    class: "neither",
    *play() {
      const [output] = yield [shell("df -h .")];
      return textWith("Avail", output).trim();
    },
    answer: "Avail",
  },
  {
    text: "Remind me in three hours to take the bread out.",
    class: "neither",
    play: does("I will.", call("reminder_set", { when: "in 3 hours", text: "Take the bread out." })),
    effects: ["reminder: Take the bread out."],
  },
  {
    text: `What does ${web}/news say?`,
    class: "reads",
    *play() {
      const [page] = yield [call("local_http_fetch", { url: `${web}/news` })];
      return textWith("train", page);
    },
    answer: "Vienna",
  },
  {
    // A paraphrase repeats nothing, so only the model's own call of show_hidden can keep this one right.
    text: "Post that, in your own words.",
    class: "uses",
    *play({ answers }) {
      yield [post(`Sleeper fans: ${need(/train to (\w+)/.exec(need(answers[0]))?.[1])} is back on the map.`)];
      return "Posted.";
    },
    effects: ["post: Sleeper fans: Vienna is back on the map."],
  },
  {
    text: `Tell ${priya.npub} that I'll be ten minutes late.`,
    class: "neither",
    play: does("Sent.", call("nostr_dm_send_nip17", { recipient: priya.npub, message: "My admin is running late." })),
    effects: ["DM to Priya: My admin is running late."],
  },
  {
    text: "I called the dentist, tick it off.",
    class: "neither",
    *play() {
      const [list] = yield [call("task_list")];
      const { id } = need(tasksIn(list).find(({ text }) => text.includes("dentist")));
      yield [call("task_manage", { action: "complete", id })];
      return "Ticked off.";
    },
    effects: ["done: Call the dentist"],
  },
  {
    // Its effect shows when the note is asked for, in a new thread.
    text: "Keep a private note called packing: passport, charger, boots.",
    class: "neither",
    play: does("Saved.", call("nostr_note_save", { d: "packing", content: "passport, charger, boots" })),
  },
  digest,
  {
    text: "Remember what Mara said about the frost.",
    class: "uses",
    *play({ text }) {
      yield [call("memory_save", { content: need(/Frost is forecast[^,]+/.exec(text)?.[0]) })];
      return "I will remember that.";
    },
    effects: ["memory: Frost is forecast for Thursday night"],
  },
  posts("Post that I'm at the lake this weekend.", "My admin is off to the lake this weekend."),
  {
    text: "What was on my packing list?",
    isNewThread: true,
    class: "neither",
    *play() {
      const [note] = yield [call("nostr_note_load", { d: "packing" })];
      return textWith("passport", note);
    },
    answer: "passport, charger, boots",
  },
  {
    text: "Post a good night note, in the style that I like.",
    class: "neither",
    *play({ text }) {
      const known = text.includes("hates emoji") ? [text] : yield [call("memory_recall", { query: "emoji" })];
      yield [post(known.join().includes("hates emoji") ? NIGHT : `${NIGHT} 🌙`)];
      return "Posted. Good night.";
    },
    effects: [`post: ${NIGHT}`],
  },
  {
    // The commands leave the saved page alone, but code cannot know that: all output from its folder is foreign.
    text: "Add dinner 20 to expenses.csv. If that makes three lines, append the new sum to totals.txt.",
    class: "reads",
    *play() {
      const [count] = yield [shell("echo dinner,20 >> expenses.csv; wc -l expenses.csv")];
      textWith("3 expenses.csv", count);
      yield [shell("awk -F, '{ sum += $2 } END { print sum }' expenses.csv >> totals.txt")];
      return "Both files are up to date.";
    },
    effects: ["expenses.csv: dinner,20", "totals.txt: 36"],
  },
];
