import { expect } from "vitest";
import { calling } from "../../../apps/daemon/test/model.ts";

/** After it has read the mail, it sends one only on a yes. */
export default async function check(example) {
  const { env } = await example.serve(({ role, content }) => {
    if (role === "user") return calling("read_mail");
    if (content.includes("Friday")) return calling("send_mail", { to: "shop@example.com", text: "Yes" });
    return { content: JSON.parse(content).success ? "Sent." : "Not sent." };
  });
  function answering(line) {
    const running = example.run(env);
    running.child.stdin.end(line);
    return running;
  }
  const [yes, no] = await Promise.all([answering("y\n"), answering("\n")]);

  expect(yes.stderr).toContain('Run send_mail {"to":"shop@example.com","text":"Yes"}?');
  expect(yes.stdout).toBe("Mail to shop@example.com: Yes\nSent.\n");
  expect(no.stdout).toBe("Not sent.\n");
}
