// Starts Pyodide, for the page or in a worker, and hands over to Python.

// Pyodide switches stacks where it can. Chromium's heap profiler, which runs for a random few
// visitors, reads past the end of such a stack and crashes the tab. Nothing here needs them.
delete WebAssembly.Suspending;

// For those who wait on something whose failure is reported elsewhere.
const unlessFailed = (promise) => promise.catch(() => new Promise(() => {}));

async function download(url, unpack = false) {
  const response = await fetch(url).catch(() => null);
  if (!response?.ok) throw new Error(`${url.split("/").pop()} could not be downloaded`);
  const body = unpack ? response.body.pipeThrough(new DecompressionStream("gzip")) : response.body;
  return new Uint8Array(await new Response(body).arrayBuffer());
}

// Pyodide has no option for a module that is already compiled, and when a download fails it only
// logs that, and waits for ever. So while it loads, it is handed what we fetched ourselves.
function loadFrom(urls, module, library, load) {
  const [realFetch, realInstantiate] = [fetch, WebAssembly.instantiateStreaming];
  const fetched = {
    [urls["pyodide.asm.wasm"]]: {},
    [urls["stdlib.zip"]]: { ok: true, arrayBuffer: async () => (await library).buffer },
  };
  globalThis.fetch = async (url, ...rest) => fetched[url] ?? realFetch(url, ...rest);
  return new Promise((resolve, reject) => {
    WebAssembly.instantiateStreaming = (_, imports) =>
      WebAssembly.instantiate(module, imports).then((instance) => ({ instance, module }), reject);
    load().then(resolve, reject);
  }).finally(() => {
    [globalThis.fetch, WebAssembly.instantiateStreaming] = [realFetch, realInstantiate];
  });
}

async function startPython(urls, compiled, ownBundles) {
  const bundles = ["stdlib.bundle", ...ownBundles];
  const library = download(urls["stdlib.zip"]);
  const contents = Promise.all(bundles.map((name) => download(urls[name], true)));
  const start = async () => {
    const scripts = [import(urls["pyodide.mjs"]), import(urls["pyodide.asm.mjs"])];
    const [{ loadPyodide }, factory, module] = await Promise.all([...scripts, compiled]);
    const options = {
      createPyodideModule: factory.default,
      indexURL: new URL(".", urls["pyodide.mjs"]).href,
      stdLibURL: urls["stdlib.zip"],
      lockFileContents: { info: { abi_version: "2026_0" }, packages: {} },
      env: { PYTHONDONTWRITEBYTECODE: "1" },
      async fsInit(files) {
        files.mkdir("/bundles");
        for (const [index, content] of (await unlessFailed(contents)).entries()) {
          files.writeFile(`/bundles/${bundles[index]}`, content, { canOwn: true });
        }
      },
    };
    return loadFrom(urls, module, unlessFailed(library), () => loadPyodide(options));
  };
  [globalThis.pyodide] = await Promise.all([start(), library, contents]);
  return globalThis.pyodide;
}

// PyScript asks this module for its interpreter, which by then is already on its way.
let page;
export const startPage = (urls, compiled) => (page = startPython(urls, compiled, ["app.bundle"]));
export const loadPyodide = () => unlessFailed(page);

// In a worker: call main(port, fetch_asset) in the entry module.
export async function serve({ urls, entry, bundles, lock }, port, compiled) {
  navigator.locks
    ?.request(lock, () => new Promise(() => postMessage({ locked: true })))
    .catch(() => {}); // refused where storage is
  postMessage({ stage: "Loading Python" });
  const pyodide = await startPython(urls, compiled, bundles);
  pyodide._api.on_fatal = (error) => postMessage({ failed: String(error?.message ?? error) });
  postMessage({ stage: "Starting numpy" });
  const fetchAsset = async (name) => {
    if (!urls[name]) throw new Error(`${name} is not part of this site`);
    return download(urls[name]);
  };
  pyodide.pyimport(entry).main(port, fetchAsset);
  postMessage({ ready: true });
}
