// Reading a node that may be half written, and saying what it is.
import type { Box, Step, Settings } from "./server";

export const mapping = (value: unknown): Settings => (value && typeof value === "object" && !Array.isArray(value) ? (value as Settings) : {});
export const dig = (value: unknown, keys: string[]): unknown => keys.reduce((at, key) => (Object.hasOwn(mapping(at), key) ? mapping(at)[key] : undefined), value);
export const shown = (value: unknown): string => (value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value));

export const nameOf = (id: string) => id.slice(id.lastIndexOf("/") + 1);
export const zoneOf = (id: string) => id.slice(0, Math.max(0, id.lastIndexOf("/")));
export const inZone = (zone: string, name: string) => (zone ? `${zone}/${name}` : name);
export const isWithin = (id: string, zone: string) => `${id}/`.startsWith(`${zone}/`);
export const isEdge = (id: string) => id.includes(">");
export const short = (reference: unknown) => shown(reference).replace("lakatos.strategies.", "");
export const count = (number: number, thing: string) => `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;
export const dollars = (amount: number | null) => (amount === null ? "cost unknown" : `$${amount.toFixed(amount && amount < 0.01 ? 4 : 2)}`);

export function kindInWords({ kind, settings }: Box): string {
  if (kind === "nodes") return settings.repeat ? "repeat" : settings.map ? "map" : "group";
  return kind === "human" ? "person" : (kind ?? "no kind");
}

export function subject({ kind, settings }: Box, roles: unknown): string {
  if (kind === null || kind === "nodes") return "";
  const own = shown(settings[kind]);
  if (kind === "block") return own.slice(own.lastIndexOf(":") + 1);
  if (kind !== "model" && kind !== "agent") return own;
  return [own, shown(dig(roles, [own, "model"])), shown(dig(roles, [own, "effort"]))].filter(Boolean).join(" · ");
}

export function conditions({ settings }: Box): string[] {
  const said = "when" in settings ? [`when ${shown(settings.when)}`] : [];
  const [map, repeat] = [mapping(settings.map), mapping(settings.repeat)];
  if (settings.map) said.push(`each ${shown(map.as ?? "item")} of ${shown(map.over)}`);
  if (settings.repeat) {
    const limit = repeat.times === 10000 && repeat.while ? "" : `${repeat.while || repeat.until ? "up to " : ""}${shown(repeat.times)} times`;
    const ends = [repeat.while && `while ${shown(dig(repeat, ["while", "block"])).split(":").pop()}`, repeat.until && `until ${shown(repeat.until)}`];
    said.push([limit, ...ends].filter(Boolean).join(", "));
  }
  return said;
}

export function stepInWords(box: Box, step: Step | undefined): string {
  if (!step) return box.kind === "gate" ? "nothing followed" : "not run";
  const often = step.turn !== null ? `turn ${step.turn}` : step.times > 1 && (box.kind === "nodes" || !step.calls) ? `${step.times} times` : "";
  return [step.state === "earlier" ? "ran earlier" : step.state, often, step.calls && count(step.calls, "call"), step.calls && step.cost_usd !== null && dollars(step.cost_usd)].filter(Boolean).join(" · ");
}

/** The names that an expression of this node can use. */
export function namesInReach(id: string, boxes: Box[], inputs: unknown): string[] {
  const names = Object.keys(mapping(inputs));
  for (const box of boxes) {
    if (isWithin(id, box.id)) {
      const { map, repeat } = box.settings;
      const bound = [map && (dig(map, ["as"]) ?? "item"), repeat && (dig(repeat, ["as"]) ?? "iteration"), dig(repeat, ["while", "as"])];
      names.push(...bound.map(shown), ...Object.keys(mapping(dig(repeat, ["carry"]))));
    } else if (!zoneOf(box.id) || isWithin(id, zoneOf(box.id))) names.push(nameOf(box.id));
  }
  return [...new Set(names.filter(Boolean))];
}

/** Of a workflow's input: neither a `type`, nor a limit, nor a default says what it takes. */
export function isUntyped(input: unknown): boolean {
  const { type, minimum, maximum, default: usual } = mapping(input);
  return type === "any" || (type ?? minimum ?? maximum ?? usual ?? null) === null;
}
