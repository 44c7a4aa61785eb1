/** One request to the JSON API. A failure is thrown with the server's own words. */
export async function request<Result>(method: string, address: string, body?: object): Promise<Result> {
  const isFile = body instanceof File;
  const response = await fetch(address, {
    method,
    body: isFile ? body : body && JSON.stringify(body),
    headers: { "content-type": isFile ? "application/octet-stream" : "application/json" },
  }).catch(() => {
    throw new Error("The server does not answer. Is `lakatos serve` still running?");
  });
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

const LARGEST_UPLOAD = 50_000_000;

export async function upload(file: File): Promise<string> {
  if (file.size > LARGEST_UPLOAD) throw new Error(`${file.name} is too large: the limit is ${LARGEST_UPLOAD / 1e6} MB.`);
  return (await request<{ upload: string }>("POST", `/api/uploads?name=${encodeURIComponent(file.name)}`, file)).upload;
}

/** Runs `work` once the calls have paused. `isLatest` says whether its result is still wanted. */
export function debounced(milliseconds: number, work: (isLatest: () => boolean) => unknown): () => void {
  let turn = 0;
  return () => {
    const own = ++turn;
    setTimeout(() => own === turn && work(() => own === turn), milliseconds);
  };
}

export function on<Target extends HTMLElement, Name extends keyof DocumentEventMap>(
  name: Name,
  selector: string,
  handle: (target: Target, event: DocumentEventMap[Name]) => unknown,
): void {
  document.addEventListener(name, (event) => {
    const target = event.target instanceof Element && event.target.closest<Target>(selector);
    if (target) handle(target, event);
  });
}
