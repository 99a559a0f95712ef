/** For plugins that edit code as it is bundled. Fails the build if the code no longer has the text. */
export function replace(code: string, pattern: RegExp, replacement = ""): string {
  if (!pattern.test(code)) throw new Error(`The code has changed: ${pattern} matches nothing. Update this plugin.`);
  return code.replace(pattern, replacement);
}
