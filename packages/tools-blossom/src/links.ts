import { union } from "@didactyl/util";
import { webUrl } from "./inputs.ts";

const IMAGE_OR_TEXT = /\.(png|jpe?g|gif|webp|txt|md|csv|tsv|log)$/i;
const AUDIO = /\.(m4a|mp3|ogg|oga|opus|wav|weba|aac|flac|amr)$/i;
/** Such a link is an attachment only if it is the whole message, which is how clients without `imeta` send a file. */
const ALONE = new RegExp(`${AUDIO.source}|\\.pdf$`, "i");
/** Code forges and wikis name a page after the file that it shows. */
const PAGE_ABOUT_A_FILE = /\/(blob|blame|edit|wiki)\//;
const CODE = /```[\s\S]*?```|`[^`\n]*`/g;
const LINK = /https?:\/\/[^\s<>"“”‘’[\]。，]{1,2000}/gi;

/** A file that came with a message. */
export interface Attachment {
  url: string;
  /** What the message says of it, in the form of a kind 15's tags. */
  tags: string[][];
  isEncrypted: boolean;
}

const isAboutEncryption = ([name]: string[]): boolean => name === "decryption-key" || name === "encryption-algorithm";

/** Whether the message says that the file is sound: by its type, by a waveform, or by its name. */
export function isCalledAudio({ url, tags }: Attachment): boolean {
  const says = ([name = "", value = ""]: string[]): boolean =>
    name === "waveform" || (["m", "file-type"].includes(name) && /^\s*audio\//i.test(value));
  return tags.some(says) || AUDIO.test(webUrl(url.trim())?.pathname ?? "");
}

/** The links in a message that are plainly to a file. One in backticks is only being quoted. */
function attachedLinks(text: string): string[] {
  const links = (text.replace(CODE, " ").match(LINK) ?? []).flatMap((typed) => {
    const url = webUrl(typed.replace(/[.,;:!?'*_)}]{1,8}$/, ""));
    if (!url || PAGE_ABOUT_A_FILE.test(url.pathname)) return [];
    return IMAGE_OR_TEXT.test(url.pathname) || (ALONE.test(url.pathname) && typed === text.trim()) ? [url.href] : [];
  });
  return union(links);
}

/** Reads an `imeta` tag (NIP-92), each of whose fields is a name, a space and a value. */
function describedBy([, ...fields]: string[]): Attachment[] {
  const tags = fields.map((field) => /^(\S+)\s+(.*)$/s.exec(field.trim())?.slice(1) ?? []);
  const url = tags.find(([name]) => name === "url")?.[1] ?? "";
  return webUrl(url) ? [{ url, tags, isEncrypted: tags.some(isAboutEncryption) }] : [];
}

/** The files of a message. `tags` are given for a kind 15, and for any other message that has `imeta` tags. */
export function attachmentsOf(text: string, tags?: string[][]): Attachment[] {
  const imeta = tags?.filter(([name]) => name === "imeta") ?? [];
  if (tags && (imeta.length === 0 || tags.some(isAboutEncryption))) return [{ url: text, tags, isEncrypted: true }];
  const unquoted = text.replace(CODE, " ");
  const described = imeta.flatMap(describedBy).filter(({ url }) => unquoted.includes(url) || !text.includes(url));
  const files = new Map<string, Attachment>();
  for (const file of [...described, ...attachedLinks(text).map((url) => ({ url, tags: [], isEncrypted: false }))]) {
    const url = new URL(file.url).href;
    if (!files.has(url)) files.set(url, { ...file, url });
  }
  return [...files.values()];
}
