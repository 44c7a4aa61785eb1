// What can be added: by dragging it onto the canvas, or by pressing it.
import { useState } from "react";
import { DRAGGED } from "./Canvas";
import type { Offers } from "./server";
import { short } from "./words";

export interface Addition {
  kind: string;
  reference?: string;
}

type Item = Addition & { section: string; label: string; about: string };

const KINDS: Item[] = [
  { section: "Nodes", kind: "model", label: "Model", about: "A prompt that a model answers." },
  { section: "Nodes", kind: "agent", label: "Agent", about: "A model that runs scripts as it goes." },
  { section: "Nodes", kind: "human", label: "Person", about: "A question for you. The run waits." },
  { section: "Nodes", kind: "gate", label: "Gate", about: "A condition for what comes after it." },
  { section: "Zones", kind: "repeat", label: "Repeat", about: "Its nodes run turn after turn." },
  { section: "Zones", kind: "map", label: "Map", about: "Its nodes run once for each item of a list." },
  { section: "Zones", kind: "group", label: "Group", about: "Its nodes share a condition." },
];

export function Palette({ offers, add, isDisabled }: { offers: Offers; add: (what: Addition) => void; isDisabled: boolean }) {
  const [sought, setSought] = useState("");
  const items: Item[] = [
    ...KINDS,
    ...offers.workflows.map(({ reference, about }) => ({ section: "Sub-workflows", kind: "workflow", reference, about, label: reference.slice(1).replace(/(\/workflow)?\.yaml$/, "") })),
    ...offers.blocks.map(({ reference, about, takes }) => ({
      section: `Blocks of ${short(reference).split(".")[0]}`, kind: "block", reference, label: reference.split(":")[1],
      about: `${short(reference)}(${Object.keys(takes).join(", ")})\n${about}`.trim(),
    })),
  ].filter((each) => `${each.section} ${each.label} ${each.about}`.toLowerCase().includes(sought.trim().toLowerCase()));
  return (
    <aside className="palette" aria-label="Palette">
      <input type="search" aria-label="Search the palette" placeholder="Search" value={sought} onChange={(event) => setSought(event.target.value)} />
      {[...new Set(items.map((each) => each.section))].map((section, index) => (
        <details key={section} open={index < 2 || sought !== ""}>
          <summary>{section}</summary>
          {items.filter((each) => each.section === section).map(({ kind, reference, label, about }) => (
            // Not a <button>: Firefox does not drag those.
            <div
              key={reference ?? kind} role="button" tabIndex={0} className={`offer is-${reference ? kind : section === "Zones" ? "nodes" : kind}`} title={about}
              draggable={!isDisabled} aria-disabled={isDisabled}
              onDragStart={(event) => event.dataTransfer.setData(DRAGGED, JSON.stringify({ kind, reference }))}
              onClick={() => isDisabled || add({ kind, reference })}
              onKeyDown={(event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), event.currentTarget.click())}
            >
              {label}
            </div>
          ))}
        </details>
      ))}
      {items.length === 0 && <p className="faint small">Nothing registered matches.</p>}
    </aside>
  );
}
