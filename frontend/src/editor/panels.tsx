// The panels for an edge, for several nodes, and for the workflow as a whole.
import { createContext, use } from "react";
import { Choice, Entry, Expressions, Field, Holder, Remove, RoleFields, Switch } from "./fields";
import type { Box, Edit, Files, Graph, Offers, Picture } from "./server";
import { count, mapping, nameOf, namesInReach, shown } from "./words";

interface Tools {
  file: string;
  graph: Graph;
  files: Files;
  picture: Picture;
  offers: Offers;
  /** What the edits make is then selected. */
  edit: (...edits: Edit[]) => unknown;
  editInPlace: (...edits: Edit[]) => unknown;
  type: (file: string, text: string) => void;
  open: (box: Box) => void;
  widen: (file: string) => void;
}

export const Bench = createContext<Tools>(null!);

export function EdgePanel({ source, target }: { source: string; target: Box }) {
  const { graph, offers, edit } = use(Bench);
  const [from, to, ends] = [nameOf(source), nameOf(target.id), { source, target: target.id }];
  const stated = target.edges.find((edge) => edge.node === from);
  const isGate = graph.boxes.find((box) => box.id === source)?.kind === "gate";
  const takes = [...offers.blocks, ...offers.workflows].find((each) => each.reference === (target.settings.block ?? target.settings.workflow))?.takes;
  const argument = Object.entries(mapping(target.settings.with)).find(([, code]) => code === from)?.[0] ?? "";
  const put = (name: string, value: unknown) => (name ? [{ do: "set", node: target.id, keys: ["with", name], value }] : []);
  return (
    <>
      <h2>{from} → {to}</h2>
      <p className="faint small">{stated ? `${to} runs only if this edge is taken.` : `${to} uses the result of ${from}, and so waits for it.`}</p>
      <Entry
        label="Condition" value={shown(stated?.when)} isCode placeholder={!stated ? "none" : isGate ? `${from} is true` : `${from} has run`}
        suggestions={namesInReach(target.id, graph.boxes, graph.settings.inputs)} commit={(when) => edit({ do: "wire", ...ends, when })}
      />
      {target.kind !== "gate" && target.kind !== "nodes" && (
        <Entry label="Pass result as" value={argument} isCode placeholder="an argument's name" suggestions={takes ? Object.keys(takes) : [from]} commit={(name) => edit(...put(name, from), ...put(argument, null))} />
      )}
    </>
  );
}

export function SeveralPanel({ nodes }: { nodes: string[] }) {
  const { file, edit } = use(Bench);
  return (
    <fieldset disabled={file.startsWith("@")}>
      {nodes.length > 1 && <h2>{count(nodes.length, "node")}</h2>}
      <h3>Put in a new zone</h3>
      <p className="buttons">
        {["repeat", "map", "group"].map((kind) => <button key={kind} onClick={() => edit({ do: "wrap", nodes, kind })}>{kind}</button>)}
      </p>
    </fieldset>
  );
}

export function WorkflowPanel() {
  const { file, graph: { settings, boxes }, edit } = use(Bench);
  const set = (keys: string[], value: unknown) => edit({ do: "set", keys, value });
  const [inputs, roles] = [mapping(settings.inputs), mapping(settings.roles)];
  const summary = (section: string, name: string, said: string) => (
    <summary><code>{name}</code> <span className="faint">{said}</span><Remove what={name} remove={() => set([section, name], null)} /></summary>
  );
  return (
    <Holder value={{ settings, set, names: namesInReach("", boxes, inputs) }}>
      <h2>{shown(settings.name)} <span className="kind">workflow</span></h2>
      <p className="about">{shown(settings.description)}</p>
      <fieldset disabled={file.startsWith("@")}>
        <Field label="Description" keys={["description"]} as="words" />
        <Field label="Hours at most" keys={["hours"]} as="number" placeholder="no limit" />
        <Field label="Tools" keys={["tools"]} as="list" placeholder="code, tex, lean" />
        <Switch label="It runs for as long as its budget lasts" keys={["open_ended"]} />
        <Switch label="It is confidential: no role may search" keys={["confidential"]} />
        <h3>Roles</h3>
        {Object.entries(roles).map(([name, role]) => (
          <details key={name}>
            {summary("roles", name, [mapping(role).model, mapping(role).effort].filter(Boolean).map(shown).join(" · "))}
            <Field label="Description" keys={["roles", name, "description"]} as="words" />
            <RoleFields role={name} />
          </details>
        ))}
        <Entry label="New role" value="" isCode placeholder="its name" commit={(name) => name in roles || set(["roles", name], {})} />
        <h3>Inputs</h3>
        {Object.entries(inputs).map(([name, input]) => (
          <details key={name}>
            {summary("inputs", name, shown(mapping(input).default))}
            <Field label="Description" keys={["inputs", name, "description"]} as="words" />
            <Choice label="Type" keys={["inputs", name, "type"]} none="that of the default" options={["text", "integer", "number", "boolean", "list", "mapping", "file", "any"]} />
            <Field label="Default" keys={["inputs", name, "default"]} as={mapping(input).type === "text" ? "words" : "json"} placeholder="it must be given" />
            <Field label="At least" keys={["inputs", name, "minimum"]} as="number" />
            <Field label="At most" keys={["inputs", name, "maximum"]} as="number" />
          </details>
        ))}
        <Entry label="New input" value="" isCode placeholder="its name" commit={(name) => name in inputs || set(["inputs", name], {})} />
        <h3>Outputs</h3>
        <Expressions keys={["outputs"]} another="New output" />
      </fieldset>
      <h3>On the canvas</h3>
      <p className="faint small">
        Drag from the circle under a node to another node, which then waits for it. A dashed edge means that a result is used.
        Hold <kbd>Shift</kbd> and drag to select several nodes.
      </p>
    </Holder>
  );
}
