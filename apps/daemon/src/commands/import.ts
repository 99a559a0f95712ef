import { withEventStores } from "../backup/event-stores.ts";
import { readBackup } from "../backup/file.ts";
import { importEvents } from "../backup/import.ts";
import { surveyAndReport } from "../backup/report.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";

export function importBackup(path: string, flags: HomeFlags): Promise<void> {
  return withEventStores(locateHome(flags), { writing: true }, async (stores) => {
    const { transport, pubkey, local } = stores;
    const file = await readBackup(path, pubkey);
    const survey = await surveyAndReport(transport, pubkey, [...local, ...file]);
    await importEvents(stores, file, survey);
  });
}
