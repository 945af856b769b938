// Starts Pyodide, for the page or in a worker, and hands over to Python.

// Pyodide switches stacks where it can. Chromium's heap profiler, which runs for a random few
// visitors, reads past the end of such a stack and crashes the tab. Nothing here needs them.
delete WebAssembly.Suspending;

// For those who wait on something whose failure is reported elsewhere.
const unlessFailed = (promise) => promise.catch(() => new Promise(() => {}));

// Asking again with "reload" makes the service worker replace a damaged copy.
async function download({ urls, hashes }, name) {
  if (!urls[name]) throw new Error(`${name} is not part of this site`);
  const attempt = (cache) => fetch(urls[name], { integrity: hashes[name], cache }).catch(() => null);
  const response = (await attempt("default")) ?? (await attempt("reload"));
  if (response?.ok) return response;
  // A page asks only for the files of its own build, which a newer build removes.
  const isGone = (await fetch(urls[name]).catch(() => null))?.status === 404;
  throw new Error(`${name} could not be downloaded${isGone ? ", as the site has changed" : ""}`);
}

// For an import that nothing has fetched ahead. The service worker checks the file's hash.
function downloadNow({ urls }, name) {
  const request = new XMLHttpRequest();
  request.open("GET", urls[name], false);
  if (globalThis.document) request.overrideMimeType("text/plain; charset=x-user-defined");
  else request.responseType = "arraybuffer"; // which only a worker may wait for
  try {
    request.send();
  } catch {
    return undefined;
  }
  const { status, response } = request;
  if (status !== 200) return undefined;
  return globalThis.document ? Uint8Array.from(response, (c) => c.charCodeAt()) : new Uint8Array(response);
}

const bytes = async (response) => new Uint8Array(await response.arrayBuffer());

async function fetchBundles(assets, names) {
  const unpack = async (name) => {
    const { body } = await download(assets, name);
    return [name, await bytes(new Response(body.pipeThrough(new DecompressionStream("gzip"))))];
  };
  return Promise.all(names.map(unpack));
}

function install(files, bundles) {
  files.mkdirTree("/bundles");
  for (const [name, content] of bundles) files.writeFile(`/bundles/${name}`, content, { canOwn: true });
}

export async function fetchShared(assets) {
  const [module, library, bundles] = await Promise.all([
    WebAssembly.compileStreaming(download(assets, "pyodide.asm.wasm")),
    download(assets, "stdlib.zip").then(bytes),
    fetchBundles(assets, ["stdlib.bundle", "app.bundle"]),
  ]);
  return { module, library, bundles };
}

// Pyodide has no option for a module that is already compiled, and when a download fails it only
// logs that, and waits for ever. So while it loads, it is handed what we fetched ourselves.
function loadFrom(urls, { module, library }, load) {
  const [realFetch, realInstantiate] = [fetch, WebAssembly.instantiateStreaming];
  const fetched = {
    [urls["pyodide.asm.wasm"]]: {},
    [urls["stdlib.zip"]]: { ok: true, arrayBuffer: async () => library.buffer },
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

async function startPython(assets, shared, own, fromPage) {
  const { urls } = assets;
  const start = async () => {
    const scripts = [import(urls["pyodide.mjs"]), import(urls["pyodide.asm.mjs"])];
    const [{ loadPyodide }, factory, parts] = await Promise.all([...scripts, shared]);
    const options = {
      createPyodideModule: factory.default,
      indexURL: new URL(".", urls["pyodide.mjs"]).href,
      stdLibURL: urls["stdlib.zip"],
      lockFileContents: { info: { abi_version: "2026_0" }, packages: {} },
      env: { PYTHONDONTWRITEBYTECODE: "1" },
      fsInit: async (files) => install(files, [...parts.bundles, ...(await unlessFailed(own))]),
    };
    return loadFrom(urls, parts, () => loadPyodide(options));
  };
  [globalThis.pyodide] = await Promise.all([start(), own]);
  pyodide.registerJsModule("tabtrain_host", {
    assetNames: Object.keys(urls),
    ...fromPage,
    downloadNow: (name) => downloadNow(assets, name),
    importScript: (name) => import(urls[name]),
  });
  return pyodide;
}

// PyScript asks this module for its interpreter, which by then is already on its way.
let page, pageWithRoute;
export const loadPyodide = () => unlessFailed(pageWithRoute);
export function startPage(assets, shared, loadShownRoute) {
  page = startPython(assets, shared, Promise.resolve([]));
  // Twice, since the visitor may have moved on while Python was loading.
  pageWithRoute = Promise.all([page, loadShownRoute()]).then(loadShownRoute).then(() => page);
  return pageWithRoute;
}

// Give the page a route's Python. A worker asks for its own, which by then is in the cache.
export async function loadRoute(assets, route) {
  const needs = assets.needs[route];
  const bundles = fetchBundles(assets, needs.page);
  for (const name of needs.engine) download(assets, name).then(bytes).catch(() => {});
  const fetched = await bundles;
  install((await page).FS, fetched);
}

// In a worker: call main(port, fetch_asset) in the entry module.
export async function serve({ assets, entry, lock, query, gpuLink }, port, shared) {
  navigator.locks
    ?.request(lock, () => new Promise(() => postMessage({ locked: true })))
    .catch(() => {}); // refused where storage is
  postMessage({ stage: "Loading Python" });
  const own = fetchBundles(assets, ["numpy.bundle"]);
  const pyodide = await startPython(assets, shared, own, { pageQuery: query, gpuLink });
  pyodide._api.on_fatal = (error) => postMessage({ failed: String(error?.message ?? error) });
  postMessage({ stage: "Starting numpy" });
  await pyodide.pyimport(entry).main(port, (name) => download(assets, name).then(bytes));
  postMessage({ ready: true });
  const importer = pyodide.pyimport("sitecustomize");
  for (const bundles of [(await shared).bundles, await own]) {
    for (const [name] of bundles.splice(0)) importer.release(name);
  }
}
