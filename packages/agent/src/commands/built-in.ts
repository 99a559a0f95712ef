// The agent's own slash commands. They are loaded at the first, so that a page opens sooner.
import type { AsAdminOnDemand } from "../as-admin/on-demand.ts";
import type { CreditOnDemand } from "../credit/on-demand.ts";
import type { JobsOnDemand } from "../jobs/on-demand.ts";
import { type CallingParts, createCalling } from "../tools/calling.ts";
import { type Commands, createCommands, type RunCommand } from "./commands.ts";
import { settingsCommands } from "./settings-commands.ts";
import { skillsCommand } from "./skills-command.ts";
import { stateCommands } from "./state-commands.ts";

type Parts = Parameters<typeof stateCommands>[0] &
  Parameters<typeof settingsCommands>[0] &
  Parameters<typeof skillsCommand>[0] & {
    calling: CallingParts;
    jobs: JobsOnDemand;
    asAdmin: AsAdminOnDemand;
    credit: CreditOnDemand;
  };

export function builtInCommands(parts: Parts): RunCommand {
  const commands: Commands = {
    ...stateCommands(parts),
    jobs: {
      help: "/jobs: what I am doing in the background. /stop NUMBER ends one job",
      run: async (rest, run) => (await parts.jobs.load()).describe(rest, run),
    },
    scheduled: {
      givesWay: true,
      help: "/scheduled [cancel ID]: the posts that I am to publish as you later",
      run: async (rest, run) => (await parts.asAdmin.load()).commands.scheduled(rest, run),
    },
    signer: {
      givesWay: true,
      help: "/signer: connect to your own signer, with which I can post as you, and test it",
      run: async (rest) => (await parts.asAdmin.load()).commands.signer(rest),
    },
    wallet: {
      givesWay: true,
      help: "/wallet [topup SATS]: my sats, or an invoice that adds to them. You can also paste a Cashu token",
      run: async (rest, run) => (await parts.credit.load()).commands.wallet(rest, run),
    },
    providers: {
      givesWay: true,
      help: "/providers [ADDRESS]: the models that I can pay for in sats, with no account",
      run: async (rest, run) => (await parts.credit.load()).commands.providers(rest, run),
    },
    ...settingsCommands(parts),
    ...skillsCommand(parts),
  };
  return createCommands(commands, parts.calling.toolbox, createCalling(parts.calling).dispatch);
}
