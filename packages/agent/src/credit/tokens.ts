// Cashu tokens in text. A token is money to whoever reads it, so none may reach a model, a thread or a log.

/** With the lines after it that could be the rest of it, as mail and some terminals wrap, indent and quote long words. */
const TOKEN =
  /[Cc]ashu[AB][\w+/=-]{20,}(?:(?:[ \r]*\n[ \t>]*(?![Cc]ashu)[\w+/=-]{20,})*[ \r]*\n[ \t>]*(?![Cc]ashu)[\w+/=-]+(?=\s*(?:\n|$)))?/g;

export const tokensIn = (text: string): string[] => [...new Set(text.match(TOKEN))];
export const withoutTokens = (text: string): string => text.replace(TOKEN, "[a Cashu token]");
