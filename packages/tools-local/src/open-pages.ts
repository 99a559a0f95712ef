/** A download as the model reads it. */
export interface Page {
  /** Fields that go with every part. */
  head: object;
  /** Undefined if it is not text. */
  text?: string;
  /** The page went on past what is downloaded or parsed. */
  isCut: boolean;
}

const MAX_PAGES = 32;
const MAX_CHARACTERS = 8_000_000;

/** Pages that are being read in parts, so that all parts come from one download. They are held in memory only. */
export interface OpenPages {
  /** In any conversation. */
  has(url: string): boolean;
  get(conversation: string, url: string): Page | undefined;
  /** Undefined forgets the page. */
  set(conversation: string, url: string, page: Page | undefined): void;
}

export function createOpenPages(): OpenPages {
  /** The one that was read last comes first. */
  let open: { conversation: string; url: string; page: Page }[] = [];
  return {
    has: (url) => open.some((each) => each.url === url),
    get: (conversation, url) => open.find((each) => each.conversation === conversation && each.url === url)?.page,
    set(conversation, url, page) {
      const others = open.filter((each) => each.conversation !== conversation || each.url !== url);
      let left = MAX_CHARACTERS;
      open = [...(page ? [{ conversation, url, page }] : []), ...others].filter((each, index) => {
        left -= each.page.text?.length ?? 0;
        return index === 0 || (left >= 0 && index < MAX_PAGES);
      });
    },
  };
}
