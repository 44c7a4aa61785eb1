// Where everything goes. A file holds no positions: each zone is laid out from its edges, the innermost first.
import dagre from "@dagrejs/dagre";
import type { Box } from "./server";
import { inZone, nameOf, shown, zoneOf } from "./words";

export interface Point {
  x: number;
  y: number;
}

/** From the corner of its zone. */
export interface Place extends Point {
  width: number;
  height: number;
}

export interface Wire {
  id: string;
  source: string;
  target: string;
  isStated: boolean; // by `after`, and not only because the result is used
  label: string;
  bends: Point[];
  labelAt?: Point;
}

export interface Layout {
  places: Map<string, Place>;
  wires: Wire[];
}

export const WIDTH = 256;
export const MARGIN = 22;
const NARROWEST_ZONE = 440;
const LONGEST_LABEL = 34;

function wiresAmong(zone: string, boxes: Box[]): Wire[] {
  const needs = new Map(boxes.map((box) => [nameOf(box.id), box.needs]));
  return boxes.flatMap((box) => {
    // An arrow that a longer path implies would only clutter the picture.
    const implied = new Set(box.needs.flatMap((each) => needs.get(each) ?? []));
    for (const each of implied) if (each !== nameOf(box.id)) needs.get(each)?.forEach((earlier) => implied.add(earlier));
    const isInCycle = implied.has(nameOf(box.id));
    return box.needs.flatMap((name) => {
      const stated = box.edges.find((edge) => edge.node === name);
      if (!stated && implied.has(name) && !isInCycle) return [];
      const [source, when] = [inZone(zone, name), shown(stated?.when)];
      const label = when.length > LONGEST_LABEL ? `${when.slice(0, LONGEST_LABEL - 1)}…` : when;
      return [{ id: `${source}>${box.id}`, source, target: box.id, isStated: Boolean(stated), label, bends: [] }];
    });
  });
}

/** `heightOf` a zone is that of its heading. Until a node is wired, it hangs under the one that `dropped` names. */
export function layOut(boxes: Box[], heightOf: (box: Box) => number, dropped: Map<string, string>): Layout {
  const layout: Layout = { places: new Map(), wires: [] };

  function fill(zone: string, top: number): { width: number; height: number } {
    const inside = boxes.filter((box) => zoneOf(box.id) === zone && box.id !== zone);
    if (!inside.length) return { width: NARROWEST_ZONE, height: top + 90 };
    const [graph, wires] = [new dagre.graphlib.Graph(), wiresAmong(zone, inside)];
    graph.setGraph({ ranksep: 38, nodesep: 28, edgesep: 22 });
    for (const box of inside) {
      graph.setNode(`#${box.id}`, box.kind === "nodes" ? fill(box.id, heightOf(box)) : { width: WIDTH, height: heightOf(box) });
    }
    for (const { source, target, label } of wires) {
      graph.setEdge(`#${source}`, `#${target}`, label ? { width: label.length * 7 + 14, height: 22, labelpos: "c" } : {});
    }
    for (const [id, above] of dropped) {
      const isLoose = !wires.some(({ source, target }) => source === id || target === id);
      if (isLoose && graph.hasNode(`#${id}`) && graph.hasNode(`#${above}`)) graph.setEdge(`#${above}`, `#${id}`, {});
    }
    dagre.layout(graph);
    const { width = 0, height = 0 } = graph.graph();
    const outer = Math.max(width + 2 * MARGIN, NARROWEST_ZONE);
    const shifted = ({ x, y }: Point) => ({ x: x + (outer - width) / 2, y: y + top + MARGIN });
    for (const box of inside) {
      const { x, y, width, height } = graph.node(`#${box.id}`);
      layout.places.set(box.id, { ...shifted({ x: x - width / 2, y: y - height / 2 }), width, height });
    }
    for (const wire of wires) {
      const route = graph.edge(`#${wire.source}`, `#${wire.target}`);
      layout.wires.push({ ...wire, bends: route.points.slice(1, -1).map(shifted), labelAt: wire.label ? shifted(route) : undefined });
    }
    return { width: outer, height: height + top + 2 * MARGIN };
  }

  fill("", 0);
  return layout;
}

export function cornerOf(id: string, places: Map<string, Point>): Point {
  const place = places.get(id);
  if (!place) return { x: 0, y: 0 };
  const zone = cornerOf(zoneOf(id), places);
  return { x: zone.x + place.x, y: zone.y + place.y };
}

/** It leaves downwards, passes the bends, and arrives from above. */
export function pathThrough(points: Point[]): string {
  const steps = points.slice(1).map((to, index) => {
    const from = points[index];
    const reach = to.y > from.y ? (to.y - from.y) / 2 : 60;
    return `C${from.x},${from.y + reach} ${to.x},${to.y - reach} ${to.x},${to.y}`;
  });
  return `M${points[0].x},${points[0].y} ${steps.join(" ")}`;
}
