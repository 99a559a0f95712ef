import { union } from "@didactyl/util";
import { webUrl } from "./inputs.ts";

const IMAGE_OR_TEXT = /\.(png|jpe?g|gif|webp|txt|md|csv|tsv|log)$/i;
/** Code forges and wikis name a page after the file that it shows. */
const PAGE_ABOUT_A_FILE = /\/(blob|blame|edit|wiki)\//;
const CODE = /```[\s\S]*?```|`[^`\n]*`/g;
const LINK = /https?:\/\/[^\s<>"“”‘’[\]。，]{1,2000}/gi;

/** The links in a message that are plainly to an image or a text file. One in backticks is only being quoted. */
export function attachedLinks(text: string): string[] {
  const links = (text.replace(CODE, " ").match(LINK) ?? []).flatMap((typed) => {
    const url = webUrl(typed.replace(/[.,;:!?'*_)}]{1,8}$/, ""));
    return url && IMAGE_OR_TEXT.test(url.pathname) && !PAGE_ABOUT_A_FILE.test(url.pathname) ? [url.href] : [];
  });
  return union(links);
}
