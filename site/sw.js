// Keeps the site for offline use. The build puts SITE, the list of files, above this line.
//
// An asset's address changes with its content, so old and new deployments share one cache and
// cannot mix: a page only ever asks for the files that it was built with.
const scope = self.registration.scope;
const CACHE = `tabtrain:${new URL(scope).pathname}`; // other sites may share this origin
const TYPES = {
  css: "text/css; charset=utf-8",
  html: "text/html; charset=utf-8",
  js: "text/javascript",
  json: "application/json",
  mjs: "text/javascript",
  png: "image/png",
  svg: "image/svg+xml",
  txt: "text/plain; charset=utf-8",
  wasm: "application/wasm",
};
const typed = (body, name) =>
  new Response(body, {
    headers: { "Content-Type": TYPES[name.split(".").pop()] ?? "application/octet-stream" },
  });

// Not match(): Chromium streams its answer, and aborts a script if a garbage collection here comes
// between the end of the body and the arrival of its compiled code.
const stored = (path) =>
  caches.open(CACHE).then((cache) => cache.matchAll(scope + path)).then(([found]) => found, () => undefined);

async function isIntact(path) {
  try {
    const digest = await crypto.subtle.digest("SHA-256", await (await stored(path)).arrayBuffer());
    const integrity = `sha256-${btoa(String.fromCharCode(...new Uint8Array(digest)))}`;
    return integrity === SITE.files[path].integrity;
  } catch {
    return false;
  }
}

// A file's hash is checked as it is stored, and again when it is used. To read every file here as
// well would take several times their size from the tab's memory.
async function isSaved(path) {
  const content = await stored(path).then((found) => found.blob()).catch(() => null);
  return content?.size === SITE.files[path].size;
}

// A connection can go silent without closing. So a download starts again when a page loads, as it
// does on Restart, and when it is overdue. Then it gets twice as long, in case the line is only slow.
const stoppers = new Set();
const patienceFor = (path) => 30_000 + SITE.files[path].size / 20; // ms, at 20 kB a second

async function transfer(path, cache, patience = patienceFor(path)) {
  const stopper = new AbortController();
  const overdue = setTimeout(() => stopper.abort(), patience);
  stoppers.add(stopper);
  try {
    const { integrity } = SITE.files[path];
    const response = await fetch(path, { integrity, cache, signal: stopper.signal });
    // Browsers keep a script's compiled code only with the host's own response.
    const isScript = /javascript/.test(response.headers.get("Content-Type"));
    return isScript ? response : typed(await response.blob(), path);
  } catch (error) {
    if (stopper.signal.aborted) return transfer(path, cache, Math.min(2 * patience, 3_600_000));
    throw error;
  } finally {
    clearTimeout(overdue);
    stoppers.delete(stopper);
  }
}

const download = (path) => transfer(path, "default").catch(() => transfer(path, "reload"));

// Storage may be full or denied. Then the file is returned, so that the site still works online.
async function store(path) {
  const file = await download(path);
  try {
    await (await caches.open(CACHE)).put(path, file.clone());
  } catch {
    return file;
  }
}

const underWay = new Map();
function ensure(path) {
  if (!underWay.has(path)) {
    const unsaved = isIntact(path).then((intact) => (intact ? undefined : store(path)));
    underWay.set(path, unsaved.finally(() => underWay.delete(path)));
  }
  return underWay.get(path);
}

async function obtain(path) {
  const unsaved = await ensure(path);
  return unsaved?.clone() ?? (await stored(path)) ?? download(path);
}

async function topLevelFile(name, request) {
  try {
    return typed(await (await obtain(SITE.copies[name])).blob(), name);
  } catch {
    const lost = "Tabtrain is not saved in this browser: your last visit ended too soon, or the copy was cleared. Reconnect, then reload this page.";
    return fetch(request).catch(() => typed(`<!doctype html><title>Tabtrain</title>${lost}`, "html"));
  }
}

async function manualFile(path, request) {
  const files = await obtain(SITE.manual).then((found) => found.json()).catch(() => ({}));
  const name = path.endsWith("/") ? `${path}index.html` : path;
  return Object.hasOwn(files, name) ? typed(files[name], name) : fetch(request);
}

// The site's owner may replace or withdraw these at any time, so the copy is for offline use only.
const OWNERS = /^(models|notebooks)\//;
async function ownersFile(path) {
  const response = await fetch(path, { cache: "no-cache" }).catch(() => null);
  if (!response) return (await stored(path)) ?? Response.error();
  const update = (cache) => (response.ok ? cache.put(path, response.clone()) : cache.delete(path));
  await caches.open(CACHE).then(update).catch(() => {});
  return response;
}

// Python waits here for its GPU: see gpu.mjs. It asks again each second, and the answer stays with
// the GPU's worker, so this one may be restarted or replaced at any time.
function gpuAnswer(query) {
  const [channel, ticket] = [new BroadcastChannel(query.get("gpu")), Number(query.get("ticket"))];
  return new Promise((resolve) => {
    let state = "silent";
    const respond = (body) => {
      clearTimeout(timer);
      channel.close();
      resolve(new Response(body, { headers: { "Tabtrain-GPU": state, "Cache-Control": "no-store" } }));
    };
    const timer = setTimeout(respond, 1000);
    channel.onmessage = ({ data }) => {
      state = data.ticket !== ticket ? "busy" : data.failed ? "failed" : "answered";
      if (state !== "busy") respond(data.body);
    };
    channel.postMessage(ticket);
  });
}

async function deleteOldDeployments() {
  const cache = await caches.open(CACHE);
  for (const request of await cache.keys()) {
    const path = request.url.slice(scope.length);
    if (!(path in SITE.files) && !OWNERS.test(path)) await cache.delete(request);
  }
}

// Fetch what is missing or damaged, then say what is really stored.
async function save({ version, extras }) {
  const report = { current: version === SITE.version, missing: 0, extras: 0, wanted: extras };
  const [waiting, unsaved] = [Object.entries(SITE.files), new Set()];
  async function work() {
    while (waiting.length) {
      const [path, { onlyFor, size }] = waiting.shift();
      if (await isSaved(path)) continue;
      if (extras || !onlyFor.length) await ensure(path).catch(() => {});
      if (await isSaved(path)) continue;
      report[onlyFor.length ? "extras" : "missing"] += size;
      for (const name of onlyFor) unsaved.add(name);
    }
  }
  await Promise.all([work(), work(), work()]); // which leaves connections for the visitor's own needs
  report.names = [...unsaved].sort();
  const alone = (await clients.matchAll()).length === 1;
  if (report.current && alone) await deleteOldDeployments().catch(() => {});
  return report;
}

// Chromium stops the old worker to make way. A request at that moment starts it again, and the
// update then waits for up to five minutes. Chromium heeds one more call.
function takeOver() {
  self.skipWaiting();
  setTimeout(() => self.skipWaiting(), 3000);
}

self.addEventListener("install", (event) => {
  // An update takes over only once it is whole. A first visit saves the site after it has started.
  const paths = self.registration.active ? Object.keys(SITE.files) : [];
  const whole = Promise.all(paths.filter((path) => !SITE.files[path].onlyFor.length).map(ensure));
  event.waitUntil(whole.then(takeOver));
});

self.addEventListener("activate", (event) => event.waitUntil(clients.claim()));

self.addEventListener("message", (event) => {
  if (event.data.claim) event.waitUntil(clients.claim());
  else event.waitUntil(save(event.data).then((report) => event.source.postMessage(report)));
});

self.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET" || !request.url.startsWith(scope)) return;
  const path = request.url.slice(scope.length).split(/[?#]/)[0] || "index.html";
  if (request.mode === "navigate") for (const stopper of stoppers) stopper.abort();
  if (request.url.startsWith(`${scope}manifest.json?gpu=`)) event.respondWith(gpuAnswer(new URL(request.url).searchParams));
  else if (Object.hasOwn(SITE.copies, path)) event.respondWith(topLevelFile(path, request));
  else if (Object.hasOwn(SITE.files, path)) {
    // The browser checks a request's own hash, which spares us reading the file too.
    const hasOwnHash = request.integrity && request.cache !== "reload";
    event.respondWith(hasOwnHash ? stored(path).then((found) => found ?? obtain(path)) : obtain(path));
  } else if (path.startsWith("manual/")) {
    event.respondWith(manualFile(path, request));
  } else if (OWNERS.test(path)) {
    event.respondWith(ownersFile(path));
  } else if (path.startsWith("assets/")) {
    event.respondWith(stored(path).then((found) => found ?? fetch(request))); // an older tab's
  }
});
