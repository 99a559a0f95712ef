import { surveyRelays } from "@didactyl/nostr/backup";
import { readBackup } from "../backup/file.ts";
import { withHoldings } from "../backup/holdings.ts";
import { importEvents } from "../backup/import.ts";
import { tellSilent } from "../backup/report.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";

export function importBackup(path: string, flags: HomeFlags): Promise<void> {
  return withHoldings(locateHome(flags), { writing: true }, async (holdings) => {
    const { transport, pubkey, local } = holdings;
    const file = await readBackup(path, pubkey);
    const survey = await surveyRelays(transport, pubkey, [...local, ...file]);
    tellSilent(survey);
    await importEvents(holdings, file, survey);
  });
}
