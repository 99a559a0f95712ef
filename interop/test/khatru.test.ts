import { expect, it, onTestFinished } from "vitest";
import { startKhatru } from "../peers/khatru.ts";
import { openNak } from "../peers/nak.ts";
import { testRelay } from "./relay.ts";

it("has its suggested limits in force on loopback", async () => {
  const [relay, nak] = [await startKhatru(), openNak()];
  onTestFinished(relay.stop);
  onTestFinished(nak.stop);
  const post = (number) => nak.run("event", "--sec", "01", "-c", `${number}`, relay.url.replace("http", "ws"));
  for (let number = 1; number <= 10; number++) await post(number);
  expect(nak.log()).not.toContain("rate-limited");
  await post(11).catch(() => {});
  expect(nak.log()).toContain("rate-limited");
});

testRelay(startKhatru);
