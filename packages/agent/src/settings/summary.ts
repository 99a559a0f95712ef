import { cipherOf, identifierOf, RECORD } from "@didactyl/nostr";
import type { NostrEvent, Signer } from "@didactyl/signer-interface";
import { parseJson } from "@didactyl/util";
import { isTree, sift, type Tree, toSettings } from "./paths.ts";

const SKILL_KINDS = [31123, 31124];
const AGENT_RECORD = /^(didactyl\/|(agent_config|llm_config|memory|tasks)$)/;

/** Whether an agent has ever run on the key that signed these events. Other apps keep records of kind 30078 too. */
export function holdsAgent(events: NostrEvent[]): boolean {
  return events.some((event) => event.kind === RECORD && AGENT_RECORD.test(identifierOf(event)));
}

/** What an agent's events hold, for a person to recognise it by. It has no secret in it. */
export interface StateSummary {
  /** Hex. */
  admin?: string;
  model?: string;
  /** How many records hold each of these. */
  records: { memory: number; tasks: number; conversation: number; other: number };
  skills: number;
  /** The settings records that cannot be decrypted or parsed. */
  unreadable: string[];
}

/** `events` are the signer's own, with one version of each. */
export async function summariseState(signer: Signer, events: NostrEvent[]): Promise<StateSummary> {
  const records = new Map(
    events.filter(({ kind, content }) => kind === RECORD && content).map((event) => [identifierOf(event), event]),
  );
  const unreadable: string[] = [];

  async function open(d: string): Promise<Tree> {
    const event = records.get(d);
    if (!event) return {};
    const cipher = cipherOf(signer, event.content.includes("?iv=") ? "nip04" : "nip44");
    const tree = await cipher.decrypt(event.pubkey, event.content).then(parseJson, () => undefined);
    if (isTree(tree)) return tree;
    unreadable.push(d);
    return {};
  }

  const trees = [
    { admin: (await open("agent_config")).admin },
    { llm: (await open("user-settings")).global_llm },
    { llm: await open("llm_config") },
  ];
  const { admin, llm } = toSettings(new Map(trees.flatMap((tree) => [...sift(tree).valid])));
  const count = (name: RegExp): number => [...records.keys()].filter((d) => name.test(d)).length;
  const [memory, tasks, conversation] = [
    count(/^memory$|^didactyl\/memory\//),
    count(/^tasks$/),
    count(/^didactyl\/history/),
  ] as const;
  return {
    admin: admin?.pubkey,
    model: llm?.model,
    records: { memory, tasks, conversation, other: records.size - memory - tasks - conversation },
    skills: events.filter(({ kind }) => SKILL_KINDS.includes(kind)).length,
    unreadable,
  };
}
