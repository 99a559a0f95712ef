import type { Socket } from "node:net";
import type { Port } from "@didactyl/agent/remote";

/** A port on a stream, with one message to a line. It does not connect again, and closes when the listening ends. */
export function linePort(socket: Socket): Port {
  return {
    send: (text) => void socket.write(`${text}\n`),
    listen({ onMessage, onClose }) {
      let begun = "";
      // Not `readline`, which also ends a line at U+2028, a character that JSON leaves as it is.
      socket.setEncoding("utf8").on("data", (chunk: string) => {
        const lines = chunk.split("\n");
        lines[0] = begun + lines[0];
        begun = lines.pop() ?? "";
        for (const line of lines) onMessage(line);
      });
      socket.on("close", () => onClose?.("The daemon has stopped."));
      return () => socket.destroy();
    },
  };
}
