// The editor's page: the palette, the canvas, and beside it the details or the text.
import { ReactFlowProvider } from "@xyflow/react";
import { useEffect, useState } from "react";
import { Canvas } from "./Canvas";
import { Code } from "./Code";
import { useDesk } from "./desk";
import { RunDialog, SaveDialog } from "./dialogs";
import { NodePanel } from "./NodePanel";
import { Palette } from "./Palette";
import { Bench, EdgePanel, SeveralPanel, WorkflowPanel } from "./panels";
import { reason, type Draft, type Edit, type Offers, type Problem } from "./server";
import { useTrail } from "./trail";
import { count, isEdge, zoneOf } from "./words";

const CLIPBOARD = "lakatos-copied-nodes"; // in localStorage, so that nodes can go from one workflow to another

export function Editor({ name, opened, offers }: { name: string; opened: Draft; offers: Offers }) {
  const desk = useDesk(name, opened);
  const { files, picture } = desk;
  const { file, graph, crumbs, selected, select, open } = useTrail(picture, desk.name);
  const [isText, showText] = useState(false);
  const [spot, setSpot] = useState<{ file: string; line: number }>();
  const [dialog, setDialog] = useState<"save" | "save and run" | "run" | null>(null);

  const isOwn = file in files;
  const boxes = graph.boxes.filter((box) => selected.includes(box.id));
  const nodes = boxes.map((box) => box.id);
  const edges = selected.filter(isEdge).map((id) => id.split(">")).map(([source, target]) => ({ source, target }));
  const zone = boxes.length === 1 && boxes[0].kind === "nodes" ? nodes[0] : zoneOf(nodes[0] ?? "");
  const texts = { ...files, ...picture.library };
  const shownFile = spot && spot.file in texts ? spot.file : file;

  const editInPlace = (...edits: Edit[]) => desk.edit(file, edits);
  const edit = (...edits: Edit[]) => desk.edit(file, edits, (made) => select((now) => (made.length && now.join() === selected.join() ? made : now)));

  function remove() {
    const edits = nodes.length ? [{ do: "delete", nodes }] : edges.map((ends) => ({ do: "unwire", ...ends }));
    if (isOwn && edits.length) void desk.edit(file, edits, () => select([]));
  }
  const copy = () => nodes.length && localStorage.setItem(CLIPBOARD, JSON.stringify({ files, file, nodes }));
  function paste() {
    const copied = JSON.parse(localStorage.getItem(CLIPBOARD) ?? "null");
    if (!copied) return desk.refuse("Copy some nodes first.");
    // A zone that was just copied gets its twin beside it, not inside it.
    void edit({ ...copied, do: "paste", zone: copied.nodes.includes(zone) ? zoneOf(zone) : zone });
  }

  async function saveAs(name: string) {
    await desk.save(name);
    history.replaceState(null, "", `/workflows/${encodeURIComponent(name)}`);
    document.title = `${name} · Lakatos`;
    setDialog(dialog === "save and run" ? "run" : null);
  }
  async function save(then: "run" | null = null) {
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
    await desk.settled();
    if (then && !desk.isChanged) return setDialog(then);
    if (desk.version === null) return setDialog(then ? "save and run" : "save");
    await desk.save(desk.name).then(() => setDialog(then), (error) => desk.refuse(`Not saved. ${reason(error)}`));
  }

  const widen = (file: string) => (setSpot({ file, line: 1 }), showText(true));

  function goTo(problem: Problem) {
    const ids = problem.boxes[file] ?? [];
    select(ids.slice(0, 1));
    setSpot({ file: problem.file, line: problem.line });
    if (!ids.length) showText(true);
  }

  useEffect(() => setSpot(undefined), [file]);
  useEffect(() => {
    if (boxes.length === 1) setSpot((now) => (now && now.file === file && now.line >= boxes[0].lines[0] && now.line <= boxes[0].lines[1] ? now : { file, line: boxes[0].lines[0] }));
  }, [nodes.join()]);

  useEffect(() => {
    function press(event: KeyboardEvent) {
      const target = event.target as HTMLElement;
      if (target.closest("dialog")) return;
      const key = `${event.ctrlKey || event.metaKey ? "^" : ""}${event.shiftKey ? "+" : ""}${event.key.toLowerCase()}`;
      const anywhere: Record<string, () => unknown> = {
        "^s": save,
        f2: () => document.querySelector<HTMLElement>(".inspector :is(input, .cm-content)")?.focus(),
        ...("typing" in target.dataset || target.matches("[type=search]") ? {} : { "^z": desk.undo, "^+z": desk.redo, "^y": desk.redo }),
      };
      const onNodes: Record<string, () => unknown> = {
        "^c": copy, "^x": () => (copy(), remove()), "^v": paste, delete: remove, backspace: remove,
        "^a": () => select(graph.boxes.map((box) => box.id).filter((id) => !zoneOf(id))),
      };
      const isWriting = target.closest("input, textarea, select, .code") || (key === "^c" && String(getSelection()));
      const actions = isWriting ? anywhere : { ...onNodes, ...anywhere };
      if (!Object.hasOwn(actions, key)) return;
      event.preventDefault();
      actions[key]();
    }
    const warn = (event: Event) => desk.isChanged && event.preventDefault();
    addEventListener("keydown", press);
    addEventListener("beforeunload", warn);
    return () => (removeEventListener("keydown", press), removeEventListener("beforeunload", warn));
  });

  const target = edges.length === 1 && graph.boxes.find((box) => box.id === edges[0].target);
  const details = boxes.length > 1 ? <SeveralPanel nodes={nodes} />
    : boxes.length === 1 ? <><NodePanel key={`${file} ${graph.boxes.indexOf(boxes[0])}`} box={boxes[0]} /><SeveralPanel nodes={nodes} /></>
    : target ? <EdgePanel key={selected[0]} source={edges[0].source} target={target} />
    : <WorkflowPanel key={file} />;

  return (
    <div className="workbench" aria-busy={desk.isBusy}>
      <header className="toolbar">
        <h1>{desk.name}</h1>
        <span className="faint small" role="status">{desk.isChanged ? "Unsaved changes" : desk.version === null ? "Built in" : "Saved"}</span>
        <div className="buttons quiet">
          <button onClick={desk.undo} disabled={!desk.past.length} title="Ctrl+Z">Undo</button>
          <button onClick={desk.redo} disabled={!desk.future.length} title="Ctrl+Shift+Z">Redo</button>
          <button onClick={copy} disabled={!nodes.length} title="Ctrl+C">Copy</button>
          <button onClick={paste} disabled={!isOwn} title="Ctrl+V">Paste</button>
          <button onClick={remove} disabled={!isOwn || !(nodes.length || edges.length)} title="Delete">Delete</button>
        </div>
        <div className="buttons">
          {desk.version !== null && <button onClick={() => save()} disabled={!desk.isChanged} title="Ctrl+S">Save</button>}
          <button onClick={() => setDialog("save")}>Save a copy</button>
          <button className="primary" onClick={() => save("run")}>Run</button>
        </div>
      </header>
      <Palette offers={offers} isDisabled={!isOwn} add={(what) => edit({ do: "add", zone, ...what })} />
      <div className="stage">
        {crumbs}
        <ReactFlowProvider key={file}>
          <Canvas {...{ file, graph, selected, select, open }} problems={picture.problems} edit={isOwn ? edit : undefined} />
        </ReactFlowProvider>
        {desk.refusal && <p className="notice warn refusal" role="alert">{desk.refusal} <button className="remove" aria-label="Dismiss" onClick={() => desk.refuse("")}>×</button></p>}
        {picture.problems.length > 0 && (
          <section className="mistakes" aria-label="Mistakes">
            <h3>{count(picture.problems.length, "mistake")} to mend before it can be saved</h3>
            {picture.problems.map((each, index) => <button key={index} onClick={() => goTo(each)}><code>{each.file}:{each.line}</code> {each.text}</button>)}
          </section>
        )}
      </div>
      <aside className={isText ? "inspector text" : "inspector"} aria-label="Details">
        <div className="tabs">
          <button aria-current={!isText || undefined} onClick={() => showText(false)}>Details</button>
          <button aria-current={isText || undefined} onClick={() => (shownFile !== file && setSpot({ file, line: boxes[0]?.lines[0] ?? 1 }), showText(true))}>YAML</button>
          {isText && (
            <select aria-label="File" value={shownFile} onChange={(event) => setSpot({ file: event.target.value, line: 1 })}>
              {Object.keys(texts).map((each) => <option key={each}>{each}</option>)}
            </select>
          )}
        </div>
        {isText ? (
          <Code file={shownFile} label="The file's text" text={texts[shownFile] ?? ""} problems={picture.problems} spot={spot} type={shownFile in files ? (text) => desk.type(shownFile, text) : undefined} />
        ) : (
          <div className="details">
            {!isOwn && <p className="notice">This sub-workflow is built in, and is only shown.</p>}
            <Bench value={{ file, graph, files, picture, offers, edit, editInPlace, open, widen, type: (file, text) => desk.type(file, text) }}>{details}</Bench>
          </div>
        )}
      </aside>
      {dialog === "run" ? <RunDialog name={desk.name} settings={picture.graphs[picture.entry]?.settings ?? {}} close={() => setDialog(null)} />
        : dialog && <SaveDialog name={desk.version === null ? `my-${desk.name}` : `${desk.name}-2`} save={saveAs} close={() => setDialog(null)} />}
    </div>
  );
}
