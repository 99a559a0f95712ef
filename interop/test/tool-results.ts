import { expect } from "vitest";
import { makeHome } from "../../apps/daemon/test/home.ts";
import { calling, serveModel } from "../../apps/daemon/test/model.ts";

/** Starts a daemon whose model makes the call that `use` is given. `use` gives the result as the model got it. */
export async function daemonWithTools(config = {}) {
  let call: unknown;
  let result = "";
  const { llm } = await serveModel((last) => {
    if (last.role !== "tool") return call;
    result = last.content;
    return { content: "Done." };
  });
  const home = makeHome({ llm, tools: { offer: "all" }, ...config });
  const daemon = await home.start();
  async function use(tool: string, input: object) {
    call = calling(tool, input);
    expect(await home.run(["ask", "Look it up."])).toMatchObject({ code: 0, stdout: expect.stringContaining("Done.") });
    return JSON.parse(result);
  }
  return { home, daemon, use };
}
