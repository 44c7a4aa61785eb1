// A file's text, with its mistakes marked. Undo belongs to the whole editor, so it has no history of its own.
import { defaultKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState } from "@codemirror/state";
import { Decoration, EditorView, highlightActiveLine, keymap, lineNumbers, MatchDecorator, ViewPlugin } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useRef } from "react";
import type { Problem } from "./server";

const FROM_OUTSIDE = Annotation.define<boolean>();
const COLOURS = HighlightStyle.define([
  { tag: tags.comment, color: "var(--faint)", fontStyle: "italic" },
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
]);
const jinja = new MatchDecorator({ regexp: /\{\{.*?\}\}|\{%.*?%\}/g, decoration: Decoration.mark({ class: "jinja" }) });
const JINJA = ViewPlugin.define(
  (view) => ({
    marks: jinja.createDeco(view),
    update(update) { this.marks = jinja.updateDeco(update, this.marks); },
  }),
  { decorations: (plugin) => plugin.marks },
);

interface Props {
  file: string;
  label: string;
  text: string;
  problems: Problem[];
  /** To go to, whenever this object changes. */
  spot?: { line: number };
  type?: (text: string) => void;
}

export function Code({ file, label, text, problems, spot, type }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const isYaml = /\.ya?ml$/.test(file);
  const typed = useRef(type);
  typed.current = type;
  const lineAt = (number: number) => view.current!.state.doc.line(Math.min(number, view.current!.state.doc.lines));

  useEffect(() => {
    const extensions = [
      isYaml ? [yaml(), syntaxHighlighting(COLOURS), lineNumbers(), highlightActiveLine()] : JINJA,
      EditorView.lineWrapping,
      keymap.of(defaultKeymap),
      EditorState.readOnly.of(!type),
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        if (docChanged && !transactions.some((each) => each.annotation(FROM_OUTSIDE))) typed.current?.(state.doc.toString());
      }),
    ];
    const made = (view.current = new EditorView({ doc: text, extensions, parent: host.current! }));
    return () => made.destroy();
  }, [file, !type]);

  useEffect(() => {
    // Only what differs is replaced, so that the cursor and the scrolling stay.
    const old = view.current!.state.doc.toString();
    if (old === text) return;
    let [start, end] = [0, 0];
    while (start < old.length && old[start] === text[start]) start += 1;
    while (end < Math.min(old.length, text.length) - start && old.at(-1 - end) === text.at(-1 - end)) end += 1;
    view.current!.dispatch({ changes: { from: start, to: old.length - end, insert: text.slice(start, text.length - end) }, annotations: FROM_OUTSIDE.of(true) });
  }, [text, file]);

  useEffect(() => {
    const marks = problems.filter((each) => each.file === file).map(({ line, text: message }) => {
      const { from, to, text } = lineAt(line);
      return { from: from + text.length - text.trimStart().length, to, message, severity: "error" as const };
    });
    view.current!.dispatch(setDiagnostics(view.current!.state, marks));
  }, [problems, file]);

  useEffect(() => {
    if (!spot) return;
    const { from } = lineAt(spot.line);
    view.current!.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
  }, [spot, file]);

  return <div className={isYaml ? "code yaml" : "code"} ref={host} />;
}
