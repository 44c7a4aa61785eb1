// Runs one Python script in Pyodide, under Deno. Its only argument is the JSON that portable.py writes.
import process from "node:process";
import { loadPyodide } from "./pyodide/pyodide.mjs";

const { script, folder, mounts, variables, stdlib, site, begun, breakdown } = JSON.parse(Deno.args[0]);

function write(bytes) {
  for (let done = 0; done < bytes.length; ) done += Deno.stdout.writeSync(bytes.subarray(done));
  return bytes.length;
}
const say = (text) => write(new TextEncoder().encode(text));

const python = await loadPyodide({
  indexURL: `${import.meta.dirname}/pyodide/`,
  stdLibURL: stdlib ?? undefined,
  jsglobals: Object.create(null),
  args: [script],
  env: { ...variables, PYTHONINSPECT: "" },
});
const { FS, ERRNO_CODES, _module: runtime } = python;
const { NODEFS } = FS.filesystems;

// A refusal by Deno has no error code, and would end Pyodide where Python should get an OSError.
const attempt = NODEFS.tryFSOperation;
NODEFS.tryFSOperation = (operation) =>
  attempt(() => {
    try {
      return operation();
    } catch (error) {
      throw error.name === "NotCapable" ? { code: "EROFS" } : error;
    }
  });
// Emscripten deletes the target first, so a script that is ended in between would lose both versions.
NODEFS.node_ops.rename = (node, parent, name) => {
  const target = `${NODEFS.realPath(parent)}/${name}`;
  NODEFS.tryFSOperation(() => process.getBuiltinModule("fs").renameSync(NODEFS.realPath(node), target));
  const replaced = FS.analyzePath(`${FS.getPath(parent)}/${name}`).object;
  if (replaced && replaced !== node) FS.hashRemoveNode(replaced);
  node.name = name;
};
runtime.SOCKFS.createSocket = () => {
  throw new FS.ErrnoError(ERRNO_CODES.ENETDOWN);
};
for (const [inside, root] of Object.entries(mounts)) {
  FS.mkdirTree(inside);
  FS.mount(NODEFS, { root }, inside);
}
FS.chdir(folder);
python.setStdin({ read: () => 0, isatty: false });
python.setStdout({ write, isatty: false });
python.setStderr({ write, isatty: false });

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}
python.runPython(`${site}\nadapt`, { globals: python.toPy({}), filename: "<sandbox>" })(cpuSeconds);

function end(error) {
  if (error?.name === "Exit" || error?.name === "ExitStatus") Deno.exit(error.status & 255);
  say(`\n${breakdown}: ${error?.message ?? error}\n`);
  Deno.exit(70);
}
console.error = () => {}; // Pyodide's own report of a breakdown shows this machine's paths
python._api.on_fatal = end;
say(begun);
try {
  // CPython's own main, so that tracebacks and exit codes are its own. Stack switching lets it sleep.
  const status = await runtime.promisingRunMain();
  runtime._Py_FinalizeEx(); // closes the files that were left open
  Deno.exit(status & 255);
} catch (error) {
  end(error);
}
