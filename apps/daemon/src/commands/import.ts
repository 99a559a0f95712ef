import { readBackup } from "../backup/file.ts";
import { withHoldings } from "../backup/holdings.ts";
import { importEvents } from "../backup/import.ts";
import { surveyAndReport } from "../backup/report.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";

export function importBackup(path: string, flags: HomeFlags): Promise<void> {
  return withHoldings(locateHome(flags), { writing: true }, async (holdings) => {
    const { transport, pubkey, local } = holdings;
    const file = await readBackup(path, pubkey);
    const survey = await surveyAndReport(transport, pubkey, [...local, ...file]);
    await importEvents(holdings, file, survey);
  });
}
