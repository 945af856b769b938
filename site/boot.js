// What has to work before Python does: showing a route, keeping early clicks, starting both
// interpreters, and saying what went wrong if they do not start.
(() => {
  const html = document.documentElement;
  const byId = (id) => document.getElementById(id);
  const assets = JSON.parse(byId("assets").textContent);
  const { urls } = assets;
  for (const name in urls) urls[name] = new URL(urls[name], location.href).href;
  const app = (window.tabtrain = { urls, early: [], earlyPoints: 0, startWorker, restartEngine, onRoute: null, onEngine: null, engine: null });

  // Routes. A route's nodes are kept while it is away, so its charts and drafts are too.
  const main = byId("main");
  const sections = { home: main.firstElementChild };
  const askedRoute = () => location.hash.match(/^#\/([^?]*)/)?.[1].replace(/\/$/, "") || "home";
  const knownRoute = () => (byId(`route-${askedRoute()}`) ? askedRoute() : "home");
  function showRoute() {
    const route = knownRoute();
    sections[route] ??= document.importNode(byId(`route-${route}`).content, true).firstElementChild;
    byId("unknown-route").hidden = route === askedRoute();
    if (main.firstElementChild !== sections[route]) {
      main.replaceChildren(sections[route]);
      html.dataset.run = "idle";
      scrollTo(0, 0);
      if (html.dataset.route) main.focus({ preventScroll: true });
    }
    for (const link of document.querySelectorAll("nav [data-to]")) {
      link.setAttribute("aria-current", link.dataset.to === route ? "page" : "false");
    }
    document.title = sections[route].dataset.title;
    html.dataset.route = route;
    if (html.dataset.page) return;
    drawEarlyDots();
    // A published model shows no menu while Python loads. After that, studio/page/shared.py decides.
    const part = main.querySelector("[data-part=shared]");
    const model = query().get("model");
    part?.closest(".studio").toggleAttribute("data-shared", !!model && !JSON.parse(part.dataset.options).includes(model));
  }

  // Once Python runs, a route is shown only when its code is here, so that no click is lost.
  const loaded = new Set();
  async function loadShownRoute() {
    const runtime = await import(urls["runtime.mjs"]);
    for (let route = knownRoute(); !loaded.has(route); route = knownRoute()) {
      await runtime.loadRoute(assets, route);
      loaded.add(route);
    }
  }
  async function followAddress() {
    if (byId("restart").onclick === followAddress) report(null);
    if (html.dataset.page && !loaded.has(knownRoute())) {
      const fading = main.animate({ opacity: 0.4 }, { delay: 200, duration: 200, fill: "forwards" });
      try {
        await loadShownRoute();
      } catch (error) {
        const remedy = /site has changed/.test(error) ? [reload, "Reload"] : [followAddress, "Try again"];
        return report(`That page could not be opened: ${explain(error)}`, ...remedy);
      } finally {
        fading.cancel();
      }
    }
    showRoute();
    app.onRoute?.();
  }

  // Until the page's Python takes over, points go into the address, and the rest into a list.
  const query = () => new URLSearchParams(location.hash.split("?")[1]);
  function drawEarlyDots() {
    const canvas = byId("fit-canvas");
    if (!canvas) return;
    const width = (canvas.width = canvas.clientWidth * devicePixelRatio);
    const height = (canvas.height = canvas.clientHeight * devicePixelRatio);
    const pen = canvas.getContext("2d");
    pen.fillStyle = getComputedStyle(html).getPropertyValue("--ink");
    for (const point of query().get("points")?.split(";", 1000) ?? []) {
      const [x, y] = point.split(",");
      pen.beginPath();
      pen.arc(x * width, (1 - y) * height, 5 * devicePixelRatio, 0, 7);
      pen.fill();
    }
  }
  let earlyPress;
  function addEarlyPoint({ clientX, clientY, pointerType }) {
    const box = earlyPress.target.getBoundingClientRect();
    const settings = query();
    const points = settings.get("points")?.split(";") ?? [];
    const isWithin = (reach, x, y) => Math.hypot(clientX - x, clientY - y) <= reach;
    const isOnPoint = points
      .map((point) => point.split(","))
      .some(([x, y]) => isWithin(pointerType === "touch" ? 22 : 5, box.left + x * box.width, box.bottom - y * box.height));
    if (isOnPoint || !isWithin(6, earlyPress.clientX, earlyPress.clientY)) return; // as in pen.py and points.py
    const point = [(clientX - box.left) / box.width, (box.bottom - clientY) / box.height];
    settings.set("points", [...points, point.map((v) => v.toFixed(4))].join(";"));
    history.replaceState(null, "", `#/?${settings}`);
    if (html.dataset.page) return app.onRoute(); // Python took over during the press
    app.earlyPoints++;
    drawEarlyDots();
  }
  function keepEarly(event) {
    if (event.type === "pointerup" && earlyPress?.target === event.target) addEarlyPoint(event);
    if (event.type.startsWith("pointer")) earlyPress = null;
    if (html.dataset.page || event.button) return;
    if (event.type === "pointerdown" && event.target.id === "fit-canvas") {
      earlyPress = event;
    } else if (event.type === "drop" || event.type === "paste") {
      // What an event carries is emptied once it has been handled, so a copy is kept.
      const given = event.dataTransfer ?? event.clipboardData;
      const copy = new DataTransfer();
      for (const file of given.files) copy.items.add(file);
      copy.setData("text/plain", given.getData("text/plain"));
      const { type, target } = event;
      app.early.push({ type, target, dataTransfer: copy, clipboardData: copy, preventDefault() {} });
    } else if (/click|change/.test(event.type)) {
      app.early.push(event);
    }
    if (/submit|dragover|drop/.test(event.type)) event.preventDefault(); // or the tab would navigate
  }

  // A click needs its press and its release on one element, and a notice may come or go between
  // them. So whatever is pressed keeps its place on the screen until it is let go.
  let unpin = () => {};
  function pinPressed({ target, button }) {
    unpin();
    const pressed = target.closest?.("label") ?? target.closest?.("button, a, summary, input, select, textarea, .frame");
    if (!pressed || button || !/static|relative/.test(getComputedStyle(pressed).position)) return;
    const place = pressed.getBoundingClientRect();
    const shift = { left: 0, top: 0 };
    const observer = new MutationObserver(() => {
      const now = pressed.getBoundingClientRect();
      if (!now.width || (now.left === place.left && now.top === place.top)) return;
      for (const side in shift) shift[side] += place[side] - now[side];
      Object.assign(pressed.style, { position: "relative", zIndex: 3, left: `${shift.left}px`, top: `${shift.top}px` });
      observer.takeRecords();
    });
    observer.observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
    const listeners = new AbortController();
    const letGo = (unpin = () => {
      if (listeners.signal.aborted) return;
      listeners.abort();
      observer.disconnect();
      if (shift.left || shift.top) Object.assign(pressed.style, { position: "", zIndex: "", left: "", top: "" });
    });
    const options = { capture: true, signal: listeners.signal };
    for (const type of ["mouseup", "pointercancel", "contextmenu", "keydown", "wheel"]) addEventListener(type, letGo, options);
    // A finger's click comes a moment after it lifts, and a list that drops down takes the release.
    addEventListener("pointerup", () => setTimeout(letGo, 100), options);
    if (target.matches("select")) setTimeout(letGo, 100);
  }

  function report(text, remedy, label = "Restart") {
    byId("fault").hidden = !text;
    byId("fault-text").textContent = text ?? "";
    Object.assign(byId("restart"), { hidden: !remedy, onclick: remedy, textContent: label });
  }
  const reload = () => location.reload();
  function fail(text, remedy) {
    html.dataset.engine = "failed";
    byId("engine-status").textContent = "Python is not running";
    report(text, remedy);
  }
  function explain(error) {
    const reason = String(error?.message ?? error).trim().split("\n").pop().slice(0, 200);
    if (/site has changed/.test(reason)) return `${reason}. Reload the page.`;
    return /memory/i.test(reason)
      ? "it ran out of memory. Close other tabs, or use a smaller model or table."
      : `${reason.replace(/\.$/, "")}. If the connection dropped, reconnect first.`;
  }

  let shared; // the compiled Pyodide and the files that every interpreter starts from

  // A worker made from a blob inherits this page's Content-Security-Policy.
  const scriptUrl = (source) => URL.createObjectURL(new Blob([source], { type: "text/javascript" }));

  // A Python worker's GPU is owned by another, which starts at the first message: see gpu.mjs.
  function gpuLink(name) {
    const { port1, port2: port } = new MessageChannel();
    let owner;
    port1.onmessage = () => {
      owner = new Worker(scriptUrl(`onmessage = ({ data, ports }) => import(data.url).then((gpu) => gpu.serve(data.name, ports[0]));`), { type: "module" });
      owner.postMessage({ url: urls["gpu.mjs"], name }, [port1]);
    };
    // A real file, so that without the service worker the host answers at once.
    const url = new URL(`manifest.json?gpu=${name}`, location.href).href;
    return { link: { port, url }, stop: () => (owner ? owner.terminate() : port1.close()) };
  }

  function startWorker(entry, onStatus, { port1: port, port2 } = new MessageChannel()) {
    const source = `onmessage = ({ data, ports }) => {
      const shared = new Promise((resolve) => (onmessage = (event) => resolve(event.data)));
      import(data.assets.urls["runtime.mjs"])
        .then((runtime) => runtime.serve(data, ports[0], shared))
        .catch((error) => postMessage({ failed: String(error?.message ?? error) }));
    };`;
    const blob = scriptUrl(source);
    const worker = new Worker(blob, { type: "module" });
    const lock = `tabtrain-worker-${Math.random()}`;
    const gpu = gpuLink(lock);
    let stopped = false;
    const tell = (status) => stopped || onStatus(status);
    worker.onerror = (event) => tell({ failed: event.message ?? "its worker failed" });
    worker.onmessage = ({ data }) => {
      URL.revokeObjectURL(blob);
      // The worker holds this lock for life, so getting it means that the worker is gone.
      if (data.locked) navigator.locks.request(lock, () => tell({ failed: "its worker ended" }));
      else tell(data);
    };
    worker.postMessage({ assets, entry, lock, query: location.search, gpuLink: gpu.link }, [port2, gpu.link.port]);
    shared.then((parts) => worker.postMessage(parts), () => {}); // startPage reports a failure
    const stop = () => {
      stopped = true;
      worker.terminate();
      gpu.stop();
      port?.close();
    };
    return { port, stop };
  }

  // The engine's pool. It talks to a worker on one port, and asks for its end on the other.
  const pool = new Set();
  function startPoolWorker([work, life]) {
    const end = () => {
      pool.delete(end);
      worker.stop();
      life.postMessage(0);
      life.close();
    };
    const worker = startWorker("tabtrain.engine.web_workers", (status) => status.failed && end(), { port2: work });
    life.onmessage = end;
    pool.add(end);
  }

  function stopEngine() {
    app.engine.stop();
    for (const end of pool) end();
  }

  function startEngine() {
    html.dataset.engine = "loading";
    report(null);
    app.engine = startWorker("tabtrain.engine.worker", (status) => {
      if (status.poolPorts) return startPoolWorker(status.poolPorts);
      if (status.stage) byId("engine-status").textContent = `${status.stage}…`;
      if (status.ready) {
        html.dataset.engine = "ready";
        byId("engine-status").textContent = "Python is ready";
        report(null);
      }
      if (status.failed) {
        stopEngine();
        const remedy = html.dataset.page ? startEngine : reload;
        fail(`The training engine stopped: ${explain(status.failed)} Your settings are kept.`, remedy);
      }
      app.onEngine?.();
    });
    app.onEngine?.();
  }

  // WebAssembly memory never shrinks, so this is how the engine gives some back.
  function restartEngine() {
    stopEngine();
    startEngine();
  }

  async function startPage() {
    const runtime = await import(urls["runtime.mjs"]);
    const script = Object.assign(document.createElement("script"), { type: "py" });
    const unused = "codemirror deprecations-manager donkey error py-editor py-game py-terminal";
    const plugins = unused.split(" ").map((name) => `!${name}`);
    const config = { interpreter: urls["runtime.mjs"], packages_cache: "never", plugins };
    for (const kind of ["py", "mpy"]) {
      const settings = { hidden: true, textContent: JSON.stringify(config) };
      document.body.append(Object.assign(document.createElement(`${kind}-config`), settings));
    }
    script.textContent = "from tabtrain.page.main import start; start()";
    document.body.append(script);
    const python = runtime.startPage(assets, shared, loadShownRoute);
    const { hooks } = await import(urls["pyscript/core.js"]);
    hooks.worker.onBeforeRunAsync.clear(); // it would need eval
    await python;
  }

  // With the service worker in charge first, both interpreters share one verified download.
  async function serviceWorkerInCharge() {
    const workers = navigator.serviceWorker;
    if (!workers) return;
    const registered = workers.register("sw.js");
    if (workers.controller) return void registered.catch(() => {}); // offline, perhaps
    const inCharge = new Promise((resolve) => {
      workers.addEventListener("controllerchange", resolve, { once: true });
      setTimeout(resolve, 3000);
    });
    const registration = await registered;
    registration?.active?.postMessage({ claim: true }); // after a forced reload
    if (registration) await inCharge;
  }

  async function start() {
    // The smallest module that uses a SIMD instruction.
    const simd = Uint8Array.from(atob("AGFzbQEAAAABBQFgAAF7AwIBAAoKAQgAQQD9D/1iCw=="), (c) => c.charCodeAt());
    if (location.protocol === "file:") {
      return fail('Browsers do not run Python from a file on disk. Run "python3 build.py serve" and open the address that it prints.');
    }
    if (!window.WebAssembly?.validate(simd)) {
      return fail("This browser lacks WebAssembly SIMD, or has it turned off. Update it, or use a current Chrome, Edge, Firefox or Safari.");
    }
    setTimeout(() => {
      const started = html.dataset.page && html.dataset.engine === "ready";
      if (!started && byId("fault").hidden) {
        report("Python (about 8 MB) is still loading. On a slow connection, keep waiting. Otherwise restart: finished downloads are kept.", reload);
      }
    }, 20000);
    await serviceWorkerInCharge().catch(() => {});
    shared = import(urls["runtime.mjs"]).then((runtime) => runtime.fetchShared(assets));
    startEngine();
    await startPage().catch((error) => {
      stopEngine();
      fail(`Python could not be loaded: ${explain(error)} Your points and settings are kept.`, reload);
    });
  }

  for (const type of ["pointerdown", "pointerup", "click", "change", "submit", "dragover", "drop", "paste"]) {
    document.body.addEventListener(type, keepEarly);
  }
  for (const type of ["pointerdown", "mousedown"]) addEventListener(type, pinPressed, true);
  byId("skip").onclick = () => main.focus();
  document.querySelector("nav").onclick = ({ target }) => target.closest("a")?.parentElement.hidePopover?.();
  addEventListener("hashchange", followAddress);
  html.dataset.engine = "loading";
  showRoute();
  start();
})();
