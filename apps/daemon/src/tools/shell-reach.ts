// Tells which files a simple command can read, so that a marked file elsewhere need not make its output foreign.
//
// It errs on one side only: a line is understood if it has nothing but plain words, and standard programs that open no
// file besides those that they are given. Anything else may read everything.

/** For each program, the options that make it open nothing more. None of them starts a program or makes a link. */
const PROGRAMS = new Map(
  Object.entries({
    cat: /^-[nbs]+$/,
    date: /^-[uIR]$/,
    df: /^-[hk]+$/,
    echo: /^-[ne]+$/,
    grep: /^-[EFcinovwx]+$/,
    head: /^-[nc]?\d*$/,
    ls: /^-[1AFSahlrt]+$/,
    mkdir: /^-p$/,
    pwd: /^-[LP]$/,
    rm: /^-f$/,
    sort: /^-[fnru]+$/,
    tail: /^-[nc]?\d*$/,
    touch: /^-c$/,
    uname: /^-[amnrs]+$/,
    uniq: /^-[cdiu]+$/,
    wc: /^-[clmw]+$/,
  }),
);
/** Their words are text, not paths. */
const OPENS_NOTHING = ["date", "echo"];
/** A separator, a redirection of the output, or one word in which a shell would expand nothing. */
const TOKEN = / *(?:(&&|[;|])|(>>?)|(?:([\p{L}\p{N}_.,:/+%@=-]+)|'([^']*)'|"([^"$`\\]*)")(?=[ ;|&]|$))/guy;

/** The paths that a command line can read or write, or undefined if that cannot be told. */
export function pathsReachedBy(line: string): string[] | undefined {
  const tokens = [...line.matchAll(TOKEN)];
  if (!/^ *$/.test(line.slice(tokens.reduce((length, [token]) => length + token.length, 0)))) return undefined;
  const paths: string[] = [];
  let program: string | undefined;
  let isTarget = false;
  let operands = 0;
  // The last entry ends the last command.
  for (const [, separator, redirection, ...forms] of [...tokens, ["", ";"]]) {
    const word = forms.find((form) => form !== undefined) ?? "";
    if (separator) {
      if (program === "ls" && operands === 0) paths.push(".");
      [program, isTarget, operands] = [undefined, false, 0];
    } else if (redirection) isTarget = true;
    else if (isTarget) {
      paths.push(word);
      isTarget = false;
    } else if (program === undefined) {
      if (!PROGRAMS.has(word)) return undefined;
      program = word;
    } else if (word.startsWith("-")) {
      if (!PROGRAMS.get(program)?.test(word)) return undefined;
    } else if (!OPENS_NOTHING.includes(program)) {
      paths.push(word);
      operands++;
    }
  }
  return paths;
}
