// A node, a zone and an edge, as the canvas draws them.
import { BaseEdge, Handle, Position, type Edge, type EdgeProps, type Node, type NodeProps } from "@xyflow/react";
import { pathThrough, type Point } from "./layout";
import type { Box } from "./server";
import { conditions, kindInWords, nameOf } from "./words";

export type Face = { box: Box; subject: string; mistakes: string[]; progress?: string };
export type Shape = Node<Face, "box">;
export type Line = Edge<{ bends: Point[]; labelAt?: Point }, "wire">;

const LINE = 17;

export function heightOf({ box, mistakes, progress }: Face): number {
  const rows = conditions(box).length + (mistakes.length ? 2 : 0) + (progress ? 1 : 0);
  return (box.kind === "nodes" ? 33 : box.kind === "gate" && String(box.settings.gate).length > 33 ? 67 : 50) + rows * LINE;
}

function BoxShape({ data, isConnectable }: NodeProps<Shape>) {
  const { box, subject, mistakes, progress } = data;
  return (
    <>
      <Handle type="target" position={Position.Top} isConnectable={isConnectable} />
      <div className="face" style={{ height: heightOf(data) - 2 }}>
        <div className="caption">
          <b>{nameOf(box.id).replace(/^@/, "")}</b>
          <span className="kind">{kindInWords(box)}</span>
        </div>
        {box.kind !== "nodes" && <div className="subject" title={subject}>{subject}</div>}
        {conditions(box).map((said) => <div className="condition" key={said} title={said}>{said}</div>)}
        {progress && <div className="progress">{progress}</div>}
        {mistakes.length > 0 && (
          <div className="mistake" title={mistakes.join("\n")}>{mistakes.length > 1 && `1 of ${mistakes.length}: `}{mistakes[0]}</div>
        )}
      </div>
      <Handle type="source" position={Position.Bottom} isConnectable={isConnectable} />
    </>
  );
}

function WireShape({ id, sourceX, sourceY, targetX, targetY, data, label, markerEnd }: EdgeProps<Line>) {
  const [start, end] = [{ x: sourceX, y: sourceY }, { x: targetX, y: targetY }];
  const { x, y } = data?.labelAt ?? { x: (sourceX + targetX) / 2, y: (sourceY + targetY) / 2 };
  const path = `${pathThrough([start, ...(data?.bends ?? []), { ...end, y: end.y - 6 }])} V${end.y}`;
  return <BaseEdge id={id} path={path} label={label} labelX={x} labelY={y} labelBgPadding={[5, 2]} labelBgBorderRadius={4} markerEnd={markerEnd} />;
}

export const nodeTypes = { box: BoxShape };
export const edgeTypes = { wire: WireShape };
