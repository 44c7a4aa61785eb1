// Saving a copy, and starting a run.
import { useEffect, useRef, useState, type ReactNode } from "react";
import { jsonOrText } from "../typed";
import { ask, reason, type Settings } from "./server";
import { isUntyped, mapping, shown } from "./words";

interface DialogProps {
  title: string;
  action: string;
  submit: (form: FormData) => Promise<unknown>;
  close: () => void;
  changed?: () => void;
  children: ReactNode;
}

function Dialog({ title, action, submit, close, changed, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [refusal, setRefusal] = useState("");
  const [isBusy, setBusy] = useState(false);
  useEffect(() => dialog.current!.showModal(), []);

  async function send(form: HTMLFormElement) {
    setBusy(true);
    setRefusal("");
    await submit(new FormData(form)).catch((error) => setRefusal(reason(error)));
    setBusy(false);
  }

  return (
    <dialog ref={dialog} onClose={close} aria-label={title}>
      <form
        onChange={changed}
        onSubmit={(event) => (event.preventDefault(), isBusy || void send(event.currentTarget))}
        onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()} // held down, it would pass the forecast
      >
        <h2>{title}</h2>
        {children}
        {refusal && <p className="notice bad" role="alert">{refusal}</p>}
        <p className="buttons">
          <button className="primary" aria-disabled={isBusy}>{action}</button>
          <button type="button" onClick={close}>Cancel</button>
        </p>
      </form>
    </dialog>
  );
}

export function SaveDialog({ name, save, close }: { name: string; save: (name: string) => Promise<void>; close: () => void }) {
  return (
    <Dialog title="Save a copy" action="Save" close={close} submit={(form) => save(String(form.get("name")).trim())}>
      <label className="field"><span>Name</span><input name="name" required defaultValue={name} autoComplete="off" onFocus={(event) => event.target.select()} /></label>
      <p className="faint small">It is kept with its prompts in the workspace's <code>workflows</code> folder.</p>
    </Dialog>
  );
}

/** Nothing is spent before the forecast for exactly these choices has been shown. */
export function RunDialog({ name, settings, close }: { name: string; settings: Settings; close: () => void }) {
  const inputs = mapping(settings.inputs);
  const [forecast, setForecast] = useState<{ order: string; said: string } | null>(null);
  const [hasStarted, setStarted] = useState(false);
  const others = Object.keys(inputs).filter((each) => !["problem", "context", "at_least", "handover"].includes(each) && mapping(inputs[each]).type !== "file");

  async function submit(form: FormData) {
    const typed = (key: string) => String(form.get(key) ?? "").trim();
    const value = (name: string) => (isUntyped(inputs[name]) ? jsonOrText : String)(typed(`input.${name}`));
    const order = {
      workflow: name,
      text: typed("problem"),
      inputs: Object.fromEntries(others.filter((each) => typed(`input.${each}`)).map((each) => [each, value(each)])),
      options: { model: typed("model") || null, budget: typed("budget") ? Number(typed("budget")) : null },
    };
    if (hasStarted) return;
    if (forecast?.order !== JSON.stringify(order)) {
      return setForecast({ order: JSON.stringify(order), said: (await ask<{ in_words: string }>("/api/plans", order)).in_words });
    }
    const { run } = await ask<{ run: string }>("/api/runs", order);
    setStarted(true);
    location.assign(`/runs/${encodeURIComponent(run)}/graph`);
  }

  const lacks = "papers" in inputs && "unreadable" in inputs ? "papers" : "claims" in inputs && "quotations" in inputs ? "a proof" : "";
  if (lacks) {
    return (
      <Dialog title={`Run ${name}`} action="Go to the start page" submit={async () => location.assign("/")} close={close}>
        <p>It needs {lacks}. The start page asks for that, and runs the built-in workflow.</p>
      </Dialog>
    );
  }
  return (
    <Dialog title={`Run ${name}`} action={forecast ? "Start" : "Forecast"} submit={submit} close={close} changed={() => setForecast(null)}>
      {"problem" in inputs && <textarea name="problem" aria-label="Problem" placeholder="The problem, in Markdown or LaTeX" rows={5} required />}
      <div className="pairs">
        <label className="field"><span>Model</span><input name="model" placeholder="the usual one" /></label>
        <label className="field"><span>Budget in $</span><input name="budget" type="number" min="0" step="any" placeholder="as forecast" /></label>
        {others.map((each) => {
          const input = mapping(inputs[each]);
          return (
            <label className="field" key={each} title={shown(input.description)}>
              <span>{each.replaceAll("_", " ")}</span><input name={`input.${each}`} placeholder={shown(input.default)} required={!("default" in input)} />
            </label>
          );
        })}
      </div>
      {"problem" in inputs && <p className="faint small">For papers, files and the other choices, use the <a href={`/?workflow=${encodeURIComponent(name)}`}>start page</a>.</p>}
      {forecast && <pre className="notice" role="status">{forecast.said}</pre>}
    </Dialog>
  );
}
