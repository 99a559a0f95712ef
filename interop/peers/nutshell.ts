import { join } from "node:path";
import { fromPyPI, run } from "../lib/install.ts";
import { type Running, startPeer } from "../lib/process.ts";
import { asgiArguments } from "../lib/python.ts";

export interface Nutshell extends Running {
  /** From its own database: the sats of ecash that are unspent, whoever holds them, and the invoices that it paid. */
  books(): Promise<{ owed: number; paid: number[] }>;
}

const BOOKS = `
import json, sqlite3, sys
def column(query): return [row[0] for row in sqlite3.connect(sys.argv[1], timeout=20).execute(query)]
owed = sum(column("SELECT amount FROM promises WHERE c_ IS NOT NULL")) - sum(column("SELECT amount FROM proofs_used"))
print(json.dumps({"owed": owed, "paid": column("SELECT amount FROM melt_quotes WHERE lower(state) = 'paid'")}))
`;

/** Its Lightning node is a fake, which pays any invoice for a sat and counts its own as paid. Inputs cost 0.1 sat each. */
export async function startNutshell(settings: Record<string, string> = {}): Promise<Nutshell> {
  const program = await fromPyPI("cashu==0.20.2", "marshmallow<4", "limits<4");
  const env = {
    MINT_BACKEND_BOLT11_SAT: "FakeWallet",
    MINT_PRIVATE_KEY: "a key for tests",
    MINT_RATE_LIMIT: "false",
    FAKEWALLET_DELAY_INCOMING_PAYMENT: "0",
    FAKEWALLET_DELAY_OUTGOING_PAYMENT: "0",
    ...settings,
  };
  const running = await startPeer({
    program,
    settings: (port) => ({ args: asgiArguments("cashu.mint.app:app", port), env }),
    health: "/v1/info",
  });
  const database = join(running.home, "data/mint/mint.sqlite3");
  return { ...running, books: async () => JSON.parse((await run(program, ["-c", BOOKS, database])).stdout) };
}
