import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { CopyButton } from "../ui/copy-button.tsx";
import { useAction } from "../ui/use-action.tsx";

/** Makes a seed phrase, and shows it this once. */
export function SeedWords({ words, onWords }: { words: string; onWords(words: string): void }): VNode {
  const { report, run } = useAction();
  useEffect(() => {
    if (!words) void run(async () => onWords((await import("@didactyl/signer-interface/seed")).generateSeedPhrase()));
  }, []);
  if (!words) return <>{report}</>;
  return (
    <>
      <p>These words are the agent. Whoever has them controls it, and you see them only now.</p>
      <p>
        <b>Write the relays down beside the words.</b> To bring the agent back, you must name one of them.
      </p>
      <ol class="words" aria-label="Seed phrase" translate={false}>
        {words.split(" ").map((word, index) => (
          <li key={index}>{word}</li>
        ))}
      </ol>
      <div class="row">
        <label class="row grow">
          <input type="checkbox" required /> I have written them down
        </label>
        <CopyButton text={words} what="the words" />
      </div>
    </>
  );
}
