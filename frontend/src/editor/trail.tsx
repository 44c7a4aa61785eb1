// The way from a workflow into its sub-workflows, and what is selected there.
import { useState } from "react";
import type { Box, Picture } from "./server";
import { nameOf } from "./words";

export function useTrail(picture: Picture, title: string) {
  const [opened, setOpened] = useState<Box[]>([]);
  const [selected, select] = useState<string[]>([]);
  const lost = opened.findIndex((box) => !picture.graphs[box.file!]);
  const trail = lost < 0 ? opened : opened.slice(0, lost);
  const go = (boxes: Box[]) => (setOpened(boxes), select([]));
  const file = trail.at(-1)?.file ?? picture.entry;
  const crumbs = trail.length > 0 && (
    <nav className="trail" aria-label="Sub-workflows">
      {[title, ...trail.slice(0, -1).map((box) => nameOf(box.id))].map((name, depth) => (
        <span key={depth}><button onClick={() => go(trail.slice(0, depth))}>{name}</button> › </span>
      ))}
      <b>{nameOf(trail.at(-1)!.id)}</b> <code className="faint">{file}</code>
    </nav>
  );
  return {
    file, crumbs, selected, select,
    graph: picture.graphs[file] ?? { settings: {}, boxes: [] },
    prefix: trail.map((box) => `${box.id}/`).join(""),
    open: (box: Box) => void (box.file && picture.graphs[box.file] && go([...trail, box])),
  };
}
