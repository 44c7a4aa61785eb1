import "@xyflow/react/dist/style.css";
import "../editor/editor.css";
import { createRoot } from "react-dom/client";
import { Editor } from "../editor/Editor";
import { RunGraph } from "../editor/RunGraph";
import { ask, reason, type Draft, type Offers, type Progress } from "../editor/server";

async function page({ workflow = "", run, title = "" }: DOMStringMap) {
  if (run) {
    const address = `/api/runs/${encodeURIComponent(run)}`;
    const [opened, first] = await Promise.all([ask<Draft>(`${address}/graph`), ask<Progress>(`${address}/progress`)]);
    return <RunGraph {...{ run, title, opened, first }} />;
  }
  const [opened, offers] = await Promise.all([ask<Draft>(`/api/workflows/${encodeURIComponent(workflow)}`), ask<Offers>("/api/palette")]);
  return <Editor name={workflow} {...{ opened, offers }} />;
}

const host = document.getElementById("editor")!;
void page(host.dataset)
  .catch((error) => <p className="notice bad" role="alert">{reason(error)}</p>)
  .then((shown) => createRoot(host).render(shown));
