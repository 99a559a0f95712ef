import { call } from "@didactyl/core/testing";
import { expect, test } from "vitest";
import { use } from "./skilled.ts";
import { spy, world } from "./world.ts";

test("a pack on demand loads at the first run, and again if that failed", async () => {
  const w = world([call("roll", {}), "Rolled."]);
  const roll = spy("roll");
  let loads = 0;
  async function onDemand() {
    if (++loads === 1) throw new Error("The network is away.");
    return { tools: [roll] };
  }
  await w.start({ tools: [() => ({ tools: [], onDemand })] });
  await w.settle(w.agent.command("/status"));
  expect(loads).toBe(0);
  expect(await w.ask("Roll")).toMatchObject({ status: "failed" });
  expect(await w.ask("Roll")).toMatchObject({ text: "Rolled." });
  expect([loads, roll.calls.length]).toEqual([2, 1]);
});

test("a grant is checked against the tools on demand, with no run", async () => {
  const w = world();
  await w.start({ tools: [spy("roll"), spy("flip")] });
  await use(w, "skill_create", { d: "games", content: "Play.", tools: "roll,flip" });
  await w.stop();
  await w.start({ tools: [() => ({ tools: [], onDemand: async () => ({ tools: [spy("roll")] }) })] });
  await w.clock.advance(1000);
  expect(w.agent.skills()).toMatchObject([{ problems: ["This runtime has no tool called flip."] }]);
});
