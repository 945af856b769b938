// Starts Pyodide, for the page or in a worker, and hands over to Python.

async function download(url) {
  const response = await fetch(url).catch(() => null);
  if (!response?.ok) throw new Error(`${url.split("/").pop()} could not be downloaded`);
  return new Uint8Array(await response.arrayBuffer());
}

// Pyodide only logs a failure to fetch or compile its WebAssembly, and then waits for ever.
function firstCompileFailure() {
  const original = WebAssembly.instantiateStreaming;
  return new Promise((_, reject) => {
    WebAssembly.instantiateStreaming = (...given) => {
      WebAssembly.instantiateStreaming = original;
      const result = original(...given);
      result.catch(reject);
      return result;
    };
  });
}

async function startPython(urls, bundles, onStage = () => {}) {
  onStage("Loading Python");
  const downloads = Promise.all(bundles.map((name) => download(urls[name])));
  const loading = import(urls["pyodide.mjs"]).then(({ loadPyodide }) =>
    loadPyodide({
      indexURL: new URL(".", urls["pyodide.mjs"]).href,
      stdLibURL: urls["stdlib.zip"],
      lockFileContents: { info: { abi_version: "2026_0" }, packages: {} },
      env: { PYTHONDONTWRITEBYTECODE: "1" },
    }),
  );
  const [pyodide, contents] = await Promise.race([
    Promise.all([loading, downloads]),
    firstCompileFailure(),
  ]);
  pyodide.FS.mkdir("/bundles");
  bundles.forEach((name, index) => {
    pyodide.FS.writeFile(`/bundles/${name}`, contents[index], { canOwn: true });
    pyodide.pyimport("sys").path.insert(0, `/bundles/${name}`);
  });
  pyodide.pyimport("gc").disable(); // imports make no garbage; Python turns it on again
  return (globalThis.pyodide = pyodide);
}

// PyScript asks this module for its interpreter, which by then is already on its way.
let page;
export const startPage = (urls) => (page = startPython(urls, ["app.zip"]));
export const loadPyodide = () => page.catch(() => new Promise(() => {})); // boot.js reports it

// In a worker: call main(port, fetch_asset) in the entry module.
export async function serve({ urls, entry, bundles, lock }, port) {
  navigator.locks
    ?.request(lock, () => new Promise(() => postMessage({ locked: true })))
    .catch(() => {}); // refused where storage is
  const onStage = (stage) => postMessage({ stage });
  const pyodide = await startPython(urls, bundles, onStage);
  pyodide._api.on_fatal = (error) => postMessage({ failed: String(error?.message ?? error) });
  onStage("Starting numpy");
  const fetchAsset = async (name) => {
    if (!urls[name]) throw new Error(`${name} is not part of this site`);
    return download(urls[name]);
  };
  pyodide.pyimport("tabtrain.engine.assets").find_extensions_in_bundles();
  pyodide.pyimport(entry).main(port, fetchAsset);
  postMessage({ ready: true });
}
