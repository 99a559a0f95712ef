// What the words after /stop ask for. A stopped job cannot be taken up again, so words that leave a doubt stop none.

/** Words that name nothing. "/stop it now, please" means the same as "/stop". */
const FILLERS = new Set(
  (
    "all and background both every everything it job jobs just my no now nr number one please pls right " +
    "running thank thanks that the this you"
  ).split(" "),
);
const NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
/** Indexes into the list of jobs. */
const PLACES = new Map(Object.entries({ first: 0, oldest: 0, second: 1, third: 2, last: -1, latest: -1, newest: -1 }));
/** A line of /jobs that was pasted. */
const HEADING = /^job (\d+): ?[“"]/;
const RANGE = /(\d+) ?(?:[-–]|to) ?(\d+)/g;
/** Scripts that put no spaces between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const SHORTEST_STEM = 4;

const UNCLEAR = "I did not stop any job. /jobs lists them, /stop NUMBER ends one, and /stop jobs all.";
const NO_JOB = "There is no job to stop. /stop alone ends whatever else is under way.";

export interface StopOrder {
  /** The admin's own runs and those of skills end too. */
  stopsChat: boolean;
  numbers: number[] | "all";
  /** What to say of anything that was named and not stopped. */
  notes: string[];
}

interface Listed {
  number: number;
  title: string;
}

const folded = (text: string): string => text.normalize("NFKC").toLowerCase();
const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{M}]+|\p{N}+/gu) ?? [];

/** Whether each word is one of the title's or begins one, as "heron" does "herons". */
function fits(words: string[], title: string): boolean {
  const own = wordsOf(folded(title));
  const isIn = (word: string, each: string): boolean =>
    UNSPACED.test(word) ? each.includes(word) : word.length >= SHORTEST_STEM ? each.startsWith(word) : each === word;
  return words.every((word) => own.some((each) => isIn(word, each)));
}

/** The words, with each way of naming a job by its number or its place turned into digits. */
function wordsWithDigits(text: string, jobs: Listed[]): string[] {
  const within = (_: string, from: string, to: string): string =>
    [from, ...jobs.map(({ number }) => number).filter((each) => each > Number(from) && each < Number(to)), to].join(
      " ",
    );
  const words = wordsOf(text.replace(RANGE, within));
  const jobAt = words.findIndex((word) => word === "job" || word === "jobs");
  if (jobAt < 0) return words;
  return words.map((word, at) => {
    const place = PLACES.get(word);
    const number = place === undefined ? at > jobAt && NUMBERS.indexOf(word) + 1 : jobs.at(place)?.number;
    return number ? String(number) : word;
  });
}

/** `rest` is what follows the word, and `jobs` are those that have not ended, in order. */
export function readStopWords(rest: string, jobs: Listed[]): StopOrder {
  const text = folded(rest);
  const typed = wordsWithDigits(HEADING.exec(text)?.[1] ?? text, jobs);
  const says = (...any: string[]): boolean => typed.some((word) => any.includes(word));
  const words = typed.filter((word) => !FILLERS.has(word) && word !== "chat");
  const saysJob = says("job", "jobs", "background");
  const stopsChat = says("chat");
  const stopNone = (orChat: boolean): StopOrder => ({
    stopsChat: stopsChat || orChat,
    numbers: [],
    notes: jobs.length > 0 ? [UNCLEAR] : saysJob ? [NO_JOB] : [],
  });

  if (words.length === 0) {
    if (says("everything") || !(saysJob || stopsChat)) return { stopsChat: true, numbers: "all", notes: [] };
    const isClear = saysJob && jobs.length > 0 && (jobs.length === 1 || says("jobs", "all", "both", "every"));
    return isClear ? { stopsChat, numbers: "all", notes: [] } : stopNone(false);
  }
  if (words.every((word) => /^\d+$/.test(word))) {
    const numbers = [...new Set(words.map(Number))];
    const unknown = numbers.filter((number) => !jobs.some((job) => job.number === number));
    const notes = unknown.length > 0 ? [`There is no job ${unknown.join(" or ")} to stop. /jobs lists them.`] : [];
    return { stopsChat, numbers, notes };
  }
  const meant = jobs.filter(({ title }) => fits(words, title)).map(({ number }) => number);
  return meant.length === 1 ? { stopsChat, numbers: meant, notes: [] } : stopNone(!saysJob && meant.length === 0);
}
