import { clearScreenDown, type Interface, moveCursor } from "node:readline";

/** Stdout, shared by the log and the chat. */
export interface Screen {
  print(text: string): void;
  /** The open prompt, if any. Text is printed above it, and what was typed stays. */
  prompt?: Interface;
}

export function createScreen(): Screen {
  const screen: Screen = {
    print(text) {
      if (!screen.prompt) return void process.stdout.write(`${text}\n`);
      const { rows, cols } = screen.prompt.getCursorPos();
      moveCursor(process.stdout, -cols, -rows);
      clearScreenDown(process.stdout);
      // Readline redraws from `rows` lines above the cursor.
      process.stdout.write(`${text}\n${"\n".repeat(rows)}`);
      screen.prompt.prompt(true);
    },
  };
  return screen;
}
