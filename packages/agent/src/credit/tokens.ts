// Cashu tokens in text. A token is money to whoever reads it, so none may reach a model, a thread or a log.

/** With the lines after it that could be the rest of it, as mail and some terminals wrap long words. */
const TOKEN = /cashu[AB][\w+/=-]{20,}(?:(?:\r?\n[\w+/=-]{20,})*\r?\n[\w+/=-]+(?=\s*(?:\n|$)))?/g;

export const tokensIn = (text: string): string[] => [...new Set(text.match(TOKEN))];
export const withoutTokens = (text: string): string => text.replace(TOKEN, "[a Cashu token]");
