// The graph of one workflow file. It changes nothing itself: it asks for edits.
import { Background, Controls, MarkerType, ReactFlow, useReactFlow, type EdgeChange, type NodeChange } from "@xyflow/react";
import { useEffect, useMemo, useRef, useState, type DragEvent } from "react";
import { cornerOf, layOut, MARGIN, WIDTH, type Point } from "./layout";
import type { Box, Edit, Graph, Problem, Step } from "./server";
import { edgeTypes, heightOf, nodeTypes, type Face, type Line, type Shape } from "./shapes";
import { inZone, isWithin, kindInWords, nameOf, stepInWords, subject, zoneOf } from "./words";

export const DRAGGED = "application/x-lakatos-node";
const ARROW = { type: MarkerType.ArrowClosed, width: 15, height: 15, color: "var(--faint)" };
const SMALLEST_FIRST_ZOOM = 0.8;

interface Props {
  file: string;
  graph: Graph;
  problems: Problem[];
  selected: string[];
  select: (change: (ids: string[]) => string[]) => void;
  open: (box: Box) => void;
  edit?: (edit: Edit) => unknown;
  stepOf?: (id: string) => Step | undefined;
  /** A node to keep in sight while none is selected. */
  follow?: string;
}

export function Canvas({ file, graph, problems, selected, select, open, edit, stepOf, follow }: Props) {
  const flow = useReactFlow<Shape, Line>();
  const frame = useRef<HTMLDivElement>(null);
  const [isReady, setReady] = useState(false);

  const faces = new Map<string, Face>();
  for (const box of graph.boxes) {
    const mistakes = problems.filter((each) => each.boxes[file]?.includes(box.id)).map((each) => (each.file === file ? each.text : `${each.file}: ${each.text}`));
    faces.set(box.id, { box, subject: subject(box, stepOf ? {} : graph.settings.roles), mistakes, progress: stepOf && stepInWords(box, stepOf(box.id)) });
  }
  const structure = JSON.stringify([...faces.values()].map((face) => [face.box.id, face.box.kind, face.box.needs, face.box.edges, heightOf(face)]));
  const drops = useRef({ ids: [...faces.keys()], under: new Map<string, string>(), pending: "" }).current;
  const layout = useMemo(() => {
    const ids = [...faces.keys()];
    for (const [index, id] of ids.entries()) {
      // A new id in the place of an old one is that node, renamed.
      const above = ids.length === drops.ids.length ? drops.under.get(drops.ids[index]) : drops.pending;
      if (above && !drops.ids.includes(id)) drops.under.set(id, above);
    }
    Object.assign(drops, { ids, pending: "" });
    return layOut(graph.boxes, (box) => heightOf(faces.get(box.id)!), drops.under);
  }, [structure]);

  // A node stays where it is dragged until the graph changes.
  const [moved, setMoved] = useState(new Map<string, Point>());
  useEffect(() => setMoved(new Map()), [layout]);
  const places = new Map([...layout.places].map(([id, place]) => [id, { ...place, ...moved.get(id) }]));
  const used = new Set(graph.boxes.filter((box) => selected.includes(box.id)).flatMap((box) => box.needs.map((name) => inZone(zoneOf(box.id), name))));

  const nodes = [...faces].flatMap(([id, face]): Shape[] => {
    const place = places.get(id);
    if (!place) return [];
    const { x, y, width, height } = place;
    const state = stepOf && (stepOf(id)?.state ?? "idle");
    return [{
      id, width, height, type: "box", data: face, position: { x, y }, measured: { width, height },
      parentId: zoneOf(id) || undefined,
      selected: selected.includes(id),
      className: [`is-${face.box.kind}`, face.mistakes.length && "is-wrong", used.has(id) && "is-used", state && `is-${state}`].filter(Boolean).join(" "),
      ariaLabel: [nameOf(id), kindInWords(face.box), face.progress, ...face.mistakes].filter(Boolean).join(", "),
    }];
  });

  const edges = layout.wires.map(({ id, source, target, isStated, label, bends, labelAt }): Line => {
    const corner = cornerOf(zoneOf(source), places);
    const absolute = ({ x, y }: Point) => ({ x: x + corner.x, y: y + corner.y });
    const isRouted = !moved.has(source) && !moved.has(target);
    return {
      id, source, target, label, type: "wire", markerEnd: ARROW,
      data: isRouted ? { bends: bends.length > 1 || label ? bends.map(absolute) : [], labelAt: labelAt && absolute(labelAt) } : { bends: [] },
      selected: selected.includes(id),
      focusable: Boolean(edit),
      selectable: Boolean(edit),
      className: isStated ? "is-stated" : "is-implied",
      ariaLabel: `From ${nameOf(source)} to ${nameOf(target)}${label && `, when ${label}`}`,
    };
  });

  function showTop() {
    const { clientWidth, clientHeight } = frame.current!;
    const outer = [...layout.places].filter(([id]) => !zoneOf(id)).map(([, place]) => place);
    const [width, height] = [Math.max(0, ...outer.map((each) => each.x + each.width)) + MARGIN, Math.max(0, ...outer.map((each) => each.y + each.height)) + MARGIN];
    const zoom = Math.min(1, Math.max(0.55, clientWidth / width), Math.max(SMALLEST_FIRST_ZOOM, clientHeight / height));
    void flow.setViewport({ zoom, x: (clientWidth - width * zoom) / 2, y: 0 });
  }

  function bringIntoSight(id: string) {
    const place = places.get(id);
    if (!place) return;
    const [corner, { x, y, zoom }, { clientWidth, clientHeight }] = [cornerOf(id, places), flow.getViewport(), frame.current!];
    const shift = (start: number, size: number, room: number) => (start < 0 ? 30 - start : start + size > room ? room - 30 - start - size : 0);
    const across = shift(corner.x * zoom + x, Math.min(place.width, WIDTH) * zoom, clientWidth);
    const down = shift(corner.y * zoom + y, heightOf(faces.get(id)!) * zoom, clientHeight);
    if (across || down) void flow.setViewport({ zoom, x: x + across, y: y + down });
  }

  const watched = selected.length === 1 ? selected[0] : selected.length ? undefined : follow;
  useEffect(() => void (isReady && showTop()), [isReady]);
  useEffect(() => void (isReady && watched && bringIntoSight(watched)), [isReady, watched, layout]);
  useEffect(() => {
    // What is in the middle stays there when the panel beside it widens.
    let width = frame.current!.clientWidth;
    const observer = new ResizeObserver(([{ contentRect }]) => {
      const viewport = flow.getViewport();
      if (Math.abs(contentRect.width - width) > 1) void flow.setViewport({ ...viewport, x: viewport.x + (contentRect.width - width) / 2 });
      width = contentRect.width;
    });
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, [flow]);

  function take(changes: Iterable<NodeChange<Shape> | EdgeChange<Line>>) {
    for (const change of changes) {
      if (change.type === "select") select((ids) => [...ids.filter((id) => id !== change.id), ...(change.selected ? [change.id] : [])]);
      if (change.type === "position" && change.position) setMoved((before) => new Map(before).set(change.id, change.position!));
    }
  }

  /** The innermost one. */
  function zoneUnder({ clientX, clientY }: { clientX: number; clientY: number }, except: string[] = []): string {
    const { x, y } = flow.screenToFlowPosition({ x: clientX, y: clientY });
    const holds = ({ id, kind }: Box) => {
      const [corner, place] = [cornerOf(id, places), places.get(id)];
      if (kind !== "nodes" || !place || except.some((each) => isWithin(id, each))) return false;
      return x > corner.x && x < corner.x + place.width && y > corner.y && y < corner.y + place.height;
    };
    return graph.boxes.findLast(holds)?.id ?? "";
  }

  function drop(event: DragEvent) {
    const dragged = event.dataTransfer.getData(DRAGGED);
    event.preventDefault();
    if (!dragged) return;
    const [zone, { y }] = [zoneUnder(event), flow.screenToFlowPosition({ x: event.clientX, y: event.clientY })];
    const bottom = (id: string) => cornerOf(id, places).y + places.get(id)!.height;
    const above = [...places.keys()].filter((id) => zoneOf(id) === zone && bottom(id) < y);
    drops.pending = above.sort((one, other) => bottom(other) - bottom(one))[0] ?? "";
    edit?.({ ...JSON.parse(dragged), do: "add", zone });
  }

  const pointer = (event: MouseEvent | TouchEvent) => ("changedTouches" in event ? event.changedTouches[0] : event);

  return (
    <div className="canvas" ref={frame} onDrop={drop} onDragOver={(event) => edit && event.preventDefault()}>
      <ReactFlow<Shape, Line>
        aria-label="The workflow's graph"
        nodes={nodes} edges={edges} nodeTypes={nodeTypes} edgeTypes={edgeTypes}
        onInit={() => setReady(true)}
        onNodesChange={take}
        onEdgesChange={take}
        onNodeDoubleClick={(_, node) => node.data.box.kind === "workflow" && open(node.data.box)}
        onNodeDragStop={async (event, node, dragged) => {
          const ids = dragged.map((each) => each.id);
          const zone = zoneUnder(pointer(event), ids);
          if (zone === zoneOf(node.id)) return;
          await edit?.({ do: "move", nodes: ids, zone });
          setMoved(new Map());
        }}
        onConnect={({ source, target }) => edit?.({ do: "wire", source, target })}
        onConnectEnd={(event, { isValid, fromNode, fromHandle }) => {
          // Anywhere on a node will do, not only its handle.
          const { clientX, clientY } = pointer(event);
          const other = document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>(".react-flow__node")?.dataset.id;
          if (isValid || !other || !fromNode || other === fromNode.id) return;
          const [source, target] = fromHandle?.type === "target" ? [other, fromNode.id] : [fromNode.id, other];
          edit?.({ do: "wire", source, target });
        }}
        nodesConnectable={Boolean(edit)} nodesDraggable={Boolean(edit)}
        deleteKeyCode={null} multiSelectionKeyCode={["Control", "Meta"]} panActivationKeyCode={null}
        panOnScroll zoomOnDoubleClick={false} elevateNodesOnSelect={false} minZoom={0.2} maxZoom={1.6}
      >
        <Background gap={22} />
        <Controls showInteractive={false} />
      </ReactFlow>
    </div>
  );
}
