import type { SkillState } from "@didactyl/agent";
import { plural } from "@didactyl/util";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import * as z from "zod";
import { useAction } from "../../ui/use-action.tsx";
import { readTool } from "../read-tool.ts";
import type { View } from "../view.ts";

const listSchema = z.object({ files: z.array(z.object({ path: z.string(), bytes: z.number() })) });

const sizeOf = (bytes: number): string => (bytes < 1000 ? plural(bytes, "byte") : `${Math.round(bytes / 1000)} kB`);

/** The names and sizes of a skill's files, which are fetched when the list is opened. */
export function SkillFiles({ agent, skill }: { agent: View["agent"]; skill: SkillState }): VNode | null {
  const [files, setFiles] = useState<z.output<typeof listSchema>["files"]>([]);
  const { busy, report, run } = useAction();
  const list = async (): Promise<void> =>
    setFiles((await readTool(agent, "skill_list", { d: skill.address, files: true }, listSchema)).files);
  if (!skill.files) return null;
  return (
    <details class="small" aria-busy={busy} onToggle={({ currentTarget }) => currentTarget.open && run(list)}>
      <summary>{plural(skill.files, "file")}</summary>
      <ul>
        {files.map(({ path, bytes }) => (
          <li key={path}>
            <code>{path}</code> <span class="muted">{sizeOf(bytes)}</span>
          </li>
        ))}
      </ul>
      {report}
    </details>
  );
}
