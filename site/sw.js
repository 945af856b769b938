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

async function intact(path) {
  try {
    const response = await stored(path);
    const digest = await crypto.subtle.digest("SHA-256", await response.clone().arrayBuffer());
    const integrity = `sha256-${btoa(String.fromCharCode(...new Uint8Array(digest)))}`;
    return integrity === SITE.files[path].integrity ? response : undefined;
  } catch {
    return undefined;
  }
}

async function download(path) {
  const { integrity } = SITE.files[path];
  const response = await fetch(path, { integrity }).catch(() =>
    fetch(path, { integrity, cache: "reload" }),
  );
  const body = await response.blob();
  // Storage may be full or denied, and the site still has to work online.
  const saving = caches.open(CACHE).then((cache) => cache.put(path, typed(body, path)));
  // Browsers keep compiled code only for a response that came from the cache.
  const saved = await saving.then(() => stored(path)).catch(() => undefined);
  return saved ?? typed(body, path);
}

const underWay = new Map();
async function obtain(path) {
  if (!underWay.has(path)) {
    const response = intact(path).then((found) => found ?? download(path));
    underWay.set(path, response.finally(() => underWay.delete(path)));
  }
  return (await underWay.get(path)).clone();
}

const paths = (extra) => Object.keys(SITE.files).filter((path) => SITE.files[path].extra === extra);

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
  for (const path of [...paths(false), ...(extras ? paths(true) : [])]) {
    await obtain(path).catch(() => {});
  }
  const missingBytes = async (extra) => {
    let bytes = 0;
    for (const path of paths(extra)) if (!(await intact(path))) bytes += SITE.files[path].size;
    return bytes;
  };
  const current = version === SITE.version;
  if (current && (await clients.matchAll()).length === 1) await deleteOldDeployments().catch(() => {});
  const missing = await missingBytes(false);
  return { current, missing, extras: await missingBytes(true), wanted: extras };
}

self.addEventListener("install", (event) => {
  // An update takes over only once it is whole. A first visit saves the site after it has started.
  const files = self.registration.active ? paths(false) : [];
  event.waitUntil(Promise.all(files.map(obtain)).then(() => self.skipWaiting()));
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
  else if (Object.hasOwn(SITE.files, path)) event.respondWith(obtain(path));
  else if (path.startsWith("assets/")) {
    event.respondWith(stored(path).then((found) => found ?? fetch(request))); // an older tab's
  }
});
