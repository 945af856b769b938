// Keeps the site for offline use. The build puts SITE, the list of files, above this line.
//
// An asset's address changes with its content, so old and new deployments share one cache and
// cannot mix: a page only ever asks for the files that it was built with.
const scope = self.registration.scope;
const CACHE = `tabtrain:${new URL(scope).pathname}`; // other sites may share this origin
const TYPES = {
  css: "text/css",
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
const stored = (path) => caches.match(scope + path, { cacheName: CACHE }).catch(() => undefined);

async function isIntact(path) {
  try {
    const digest = await crypto.subtle.digest("SHA-256", await (await stored(path)).arrayBuffer());
    const integrity = `sha256-${btoa(String.fromCharCode(...new Uint8Array(digest)))}`;
    return integrity === SITE.files[path].integrity;
  } catch {
    return false;
  }
}

async function download(path) {
  const { integrity } = SITE.files[path];
  const response = await fetch(path, { integrity }).catch(() =>
    fetch(path, { integrity, cache: "reload" }),
  );
  // Browsers keep a script's compiled code only with the host's own response.
  const isScript = /javascript/.test(response.headers.get("Content-Type"));
  return isScript ? response : typed(await response.blob(), path);
}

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
    const lost = "The browser has cleared Tabtrain's saved copy. Reconnect, then reload this page.";
    return fetch(request).catch(() => typed(`<!doctype html><title>Tabtrain</title>${lost}`, "html"));
  }
}

async function deleteOldDeployments() {
  const cache = await caches.open(CACHE);
  for (const request of await cache.keys()) {
    if (!(request.url.slice(scope.length) in SITE.files)) await cache.delete(request);
  }
}

// Fetch what is missing or damaged, then say what is really stored.
async function save({ version, extras }) {
  const report = { current: version === SITE.version, missing: 0, extras: 0, wanted: extras };
  for (const [path, { extra, size }] of Object.entries(SITE.files)) {
    if (await isIntact(path)) continue;
    if (extras || !extra) await ensure(path).catch(() => {});
    if (!(await isIntact(path))) report[extra ? "extras" : "missing"] += size;
  }
  const alone = (await clients.matchAll()).length === 1;
  if (report.current && alone) await deleteOldDeployments().catch(() => {});
  return report;
}

self.addEventListener("install", (event) => {
  // An update takes over only once it is whole. A first visit saves the site after it has started.
  const paths = self.registration.active ? Object.keys(SITE.files) : [];
  const whole = Promise.all(paths.filter((path) => !SITE.files[path].extra).map(ensure));
  event.waitUntil(whole.then(() => self.skipWaiting()));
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
  if (Object.hasOwn(SITE.copies, path)) event.respondWith(topLevelFile(path, request));
  else if (Object.hasOwn(SITE.files, path)) {
    // The browser checks a request's own hash, which spares us reading the file too.
    const checked = request.integrity && request.cache !== "reload";
    event.respondWith(checked ? stored(path).then((found) => found ?? obtain(path)) : obtain(path));
  } else if (path.startsWith("assets/")) {
    event.respondWith(stored(path).then((found) => found ?? fetch(request))); // an older tab's
  }
});
