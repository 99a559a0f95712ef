import type { Search } from "@didactyl/core/search";
import { type Host, identifierOf, isSignerAway, RECORD } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { isReserved } from "./names.ts";
import { contentOf, isUnencrypted, type Note, noteOf } from "./record.ts";

const EXCERPT_CHARACTERS = 300;

export interface NoteText extends Note {
  content: string;
}

/** Reads across all notes in the local copy. Those that cannot be decrypted are left out. */
export interface NoteTexts {
  /** By name and content, best first. */
  find(query: string): Promise<(Note & { excerpt: string })[]>;
  /** Our own notes that are marked foreign. */
  marked(): Promise<NoteText[]>;
}

/** Newest first. */
export function noteEvents(host: Host): NostrEvent[] {
  const events = host.store.list(RECORD).filter((event) => event.content && !isReserved(identifierOf(event)));
  return events.sort((a, b) => b.created_at - a.created_at);
}

function unlessAway(error: unknown): "" {
  if (isSignerAway(error)) throw error;
  return "";
}

export function createNoteTexts(host: Host): NoteTexts {
  const contents = new WeakMap<NostrEvent, string>();
  let search: Search<{ id: string; text: string; note: NoteText }> | undefined;

  async function read(events: NostrEvent[]): Promise<NoteText[]> {
    const notes: NoteText[] = [];
    for (const event of events) {
      const content = contents.get(event) ?? (await contentOf(host, event).catch(unlessAway));
      contents.set(event, content);
      if (content) notes.push({ ...noteOf(event), content });
    }
    return notes;
  }

  return {
    async find(query) {
      const { createSearch, excerpt } = await import("@didactyl/core/search");
      search ??= createSearch();
      const items = (await read(noteEvents(host))).map((note) => ({
        id: note.d,
        text: `${note.d}\n${note.content}`,
        note,
      }));
      return (await search.find(items, query)).map(({ item }) => {
        const { content, ...note } = item.note;
        return { ...note, excerpt: excerpt(content, query, EXCERPT_CHARACTERS) };
      });
    },
    marked: () => read(noteEvents(host).filter((event) => noteOf(event).foreign && !isUnencrypted(event))),
  };
}
