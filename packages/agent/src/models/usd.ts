/** Dollars and cents, or for under ten cents two significant digits, since one request often costs less than a cent. */
export function formatUsd(usd: number): string {
  const digits = usd > 0 && usd < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return usd.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}
