// The files' text is the one state. The server makes each edit to it and pictures it, and undo goes back to an earlier text.
import { useState, useSyncExternalStore } from "react";
import { ask, reason, type Draft, type Edit, type Files, type Picture } from "./server";

const MOST_UNDOS = 200;
const PAUSE_IN_TYPING_MS = 800;
const CHECK_DELAY_MS = 250;

const same = (one: Files, other: Files) => Object.keys({ ...one, ...other }).every((name) => one[name] === other[name]);

export class Desk {
  files: Files;
  picture: Picture;
  past: Files[] = [];
  future: Files[] = [];
  /** Why the last request was refused. */
  refusal = "";
  version: string | null;
  private saved: Files;
  private pictured: Files;
  private typedAt = 0;
  private timer = 0;
  private waiting = 0;
  private queue: Promise<unknown> = Promise.resolve();
  private listeners = new Set<() => void>();
  private revision = 0;

  constructor(public name: string, opened: Draft) {
    this.files = this.saved = this.pictured = opened.files;
    this.picture = opened.picture;
    this.version = opened.version;
    const kept = JSON.parse(sessionStorage.getItem(this.key) ?? "null");
    if (kept && !same(kept.files, this.files)) {
      this.version = this.version && kept.version;
      this.remember(kept.files);
      void this.check();
    }
  }

  get isChanged() { return !same(this.files, this.saved); }
  get isBusy() { return this.waiting > 0 || (this.pictured !== this.files && !this.refusal); }
  private get key() { return `lakatos-draft:${this.name}`; }

  subscribe = (listener: () => void) => (this.listeners.add(listener), () => void this.listeners.delete(listener));
  snapshot = () => this.revision;

  /** Unless they are refused, `then` gets what the edits made, before the page is drawn again. */
  edit(file: string, edits: Edit[], then?: (made: string[]) => void): Promise<void> {
    return this.inTurn(async () => {
      for (;;) {
        const sent = this.files;
        const draft = await ask<Draft>("/api/workflows/edits", { files: sent, file, edits });
        if (sent !== this.files) continue; // something was typed meanwhile
        if (!same(draft.files, sent)) this.remember(draft.files);
        this.show(draft.picture);
        then?.(draft.made);
        return this.announce();
      }
    });
  }

  type(file: string, text: string) {
    const files = { ...this.files, [file]: text };
    if (Date.now() - this.typedAt > PAUSE_IN_TYPING_MS) this.remember(files);
    [this.files, this.typedAt] = [files, Date.now()];
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.check(), CHECK_DELAY_MS);
    this.announce();
  }

  undo = () => this.travel(this.past, this.future);
  redo = () => this.travel(this.future, this.past);
  settled = () => this.queue;

  /** It throws, so that a dialog can say why. */
  async save(name: string) {
    await this.settled();
    const files = this.files;
    const body = { files, version: name === this.name ? this.version : null };
    const { version } = await ask<{ version: string }>(`/api/workflows/${encodeURIComponent(name)}`, body, "PUT");
    sessionStorage.removeItem(this.key);
    [this.name, this.version, this.saved, this.refusal] = [name, version, files, ""];
    this.announce();
  }

  refuse(refusal: string) {
    this.refusal = refusal;
    this.announce();
  }

  private async travel(from: Files[], to: Files[]) {
    if (this.waiting) await this.settled();
    const files = from.pop();
    if (!files) return;
    to.push(this.files);
    [this.files, this.typedAt] = [files, 0];
    await this.check();
  }

  private remember(files: Files) {
    this.past.push(this.files);
    this.past.splice(0, this.past.length - MOST_UNDOS);
    [this.files, this.typedAt, this.future.length] = [files, 0, 0];
  }

  private check() {
    return this.inTurn(async () => {
      const sent = this.files;
      if (sent === this.pictured) return;
      const { picture } = await ask<Draft>("/api/workflows/edits", { files: sent });
      if (sent === this.files) this.show(picture);
    });
  }

  /** While a file's YAML cannot be read, its last graph stays. */
  private show(picture: Picture) {
    const unread = picture.problems.filter(({ file }) => !picture.graphs[file] && this.picture.graphs[file]);
    this.picture = unread.length ? { ...picture, graphs: { ...this.picture.graphs, ...picture.graphs } } : picture;
    this.pictured = this.files;
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T | undefined> {
    this.waiting += 1;
    this.refuse("");
    const done = this.queue
      .then(work)
      .catch((error) => void (this.refusal = reason(error)))
      .finally(() => ((this.waiting -= 1), this.announce()));
    this.queue = done;
    return done;
  }

  private announce() {
    if (this.isChanged) sessionStorage.setItem(this.key, JSON.stringify({ files: this.files, version: this.version }));
    else sessionStorage.removeItem(this.key);
    this.revision += 1;
    this.listeners.forEach((listener) => listener());
  }
}

export function useDesk(name: string, opened: Draft): Desk {
  const [desk] = useState(() => new Desk(name, opened));
  useSyncExternalStore(desk.subscribe, desk.snapshot);
  return desk;
}
