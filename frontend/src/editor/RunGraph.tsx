// A run's progress, on the graph of its own copy of the workflow.
import { ReactFlowProvider } from "@xyflow/react";
import { useEffect, useState } from "react";
import { Canvas } from "./Canvas";
import { Code } from "./Code";
import { ask, type Draft, type Problem, type Progress } from "./server";
import { useTrail } from "./trail";
import { conditions, count, dollars, kindInWords, nameOf, shown, stepInWords } from "./words";

const NO_PROBLEMS: Problem[] = [];
const [RUNNING_POLL_MS, RESTING_POLL_MS] = [1000, 4000];

function useProgress(run: string, first: Progress) {
  const [progress, setProgress] = useState(first);
  const [isStale, setStale] = useState(false);
  useEffect(() => {
    let [timer, isWanted] = [0, true];
    async function poll() {
      const now = document.hidden ? undefined : await ask<Progress>(`/api/runs/${encodeURIComponent(run)}/progress`).catch(() => null);
      if (now) setProgress(now);
      setStale(now === null);
      if (isWanted) timer = setTimeout(poll, now?.state === "running" ? RUNNING_POLL_MS : RESTING_POLL_MS);
    }
    timer = setTimeout(poll, RUNNING_POLL_MS);
    return () => ((isWanted = false), clearTimeout(timer));
  }, [run]);
  return { progress, isStale };
}

export function RunGraph({ run, title, opened: { files, picture }, first }: { run: string; title: string; opened: Draft; first: Progress }) {
  const { progress, isStale } = useProgress(run, first);
  const { file, graph, prefix, crumbs, selected, select, open } = useTrail(picture, shown(picture.graphs[picture.entry]?.settings.name));
  const stepOf = (id: string) => progress.steps[prefix + id];
  const active = graph.boxes.filter((each) => each.kind !== "nodes" && ["running", "waiting", "failed"].includes(stepOf(each.id)?.state ?? ""));
  const box = graph.boxes.find((each) => selected.includes(each.id));
  const [page, step] = [`/runs/${encodeURIComponent(run)}`, box && stepOf(box.id)];
  const prompt = box?.file && box.kind !== "workflow" && (files[box.file] ?? picture.library[box.file]);

  return (
    <div className="workbench watching">
      <header className="toolbar">
        <h1>{title}</h1>
        <span className="faint small" role="status">{isStale ? "The server does not answer" : `${progress.state} · ${count(progress.calls, "call")} · ${dollars(progress.cost_usd)}`}</span>
        <div className="buttons"><a className="button" href={page}>Read the result</a></div>
      </header>
      <div className="stage">
        {crumbs}
        <ReactFlowProvider key={prefix}>
          <Canvas {...{ file, graph, selected, select, open, stepOf }} problems={NO_PROBLEMS} follow={active[0]?.id} />
        </ReactFlowProvider>
      </div>
      <aside className="inspector" aria-label="Details">
        <div className="details">
          {box ? (
            <>
              <h2>{nameOf(box.id)} <span className="kind">{kindInWords(box)}</span></h2>
              <p className="about">{shown(box.settings.description)}</p>
              <p>{stepInWords(box, step)}</p>
              {conditions(box).map((said) => <p key={said}><code>{said}</code></p>)}
              {box.kind === "workflow" && <p><button onClick={() => open(box)}>Open its graph</button></p>}
              {step && step.calls > 0 && (
                <>
                  <h3>{step.calls > step.last_calls.length ? "Its latest calls" : "Its calls"}</h3>
                  <p className="buttons">{step.last_calls.map((number) => <a key={number} href={`${page}/calls/${number}`}>call {number}</a>)}</p>
                </>
              )}
              {prompt && <><h3>Prompt <code>{box.file}</code></h3><Code file={box.file!} label="Prompt" text={prompt} problems={NO_PROBLEMS} /></>}
            </>
          ) : (
            <>
              <h2>{shown(graph.settings.name)} <span className="kind">workflow</span></h2>
              <p className="about">{shown(graph.settings.description)}</p>
              {progress.reason && <p className={`notice ${progress.state === "failed" ? "bad" : "warn"}`}>{progress.reason}</p>}
              {active.length > 0 && <h3>Now</h3>}
              {active.map((each) => <p key={each.id}><button onClick={() => select([each.id])}>{nameOf(each.id)}</button> {stepInWords(each, stepOf(each.id))}</p>)}
              <p className="faint small">The graph shows which steps have run. What was proved, and how far it can be trusted, is on <a href={page}>the run's page</a>.</p>
            </>
          )}
        </div>
      </aside>
    </div>
  );
}
