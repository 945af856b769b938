// In the console's worker: tells the page of each file as it is closed, so that Stop loses none.
// Python cannot do this, since these hooks fire inside its system calls.
//
// Both ways, a message is { name, content }. A file that is gone has no content.

const BURST = 20; // copies of one file, after which it gets 20 a second, or fewer if it is large
const BYTES_A_COPY = 5e6;
const SMALL = 1e6; // bytes, up to which a file is also copied while it is still open
const WRITING = 3; // among the flags of open()

export function mirror(FS, folder, port) {
  const written = new Set(); // paths
  const known = new Map(); // by path: the version that the page has, and its allowance of copies
  const inside = (path) => path.startsWith(`${folder}/`);
  const nameOf = (path) => path.slice(folder.length + 1);
  const resolved = (path) => `${FS.lookupPath(path, { parent: true }).path}/${path.split("/").pop()}`;
  const version = (path) => `${FS.stat(path).size} ${Number(FS.stat(path).mtime)}`;

  function filesAt(path) {
    if (!FS.analyzePath(path, true).exists) return [];
    const { mode } = FS.lstat(path);
    if (!FS.isDir(mode)) return FS.isFile(mode) ? [path] : [];
    const names = FS.readdir(path).filter((name) => name !== "." && name !== "..");
    return names.flatMap((name) => filesAt(`${path}/${name}`));
  }

  function allowance(path) {
    const { left = BURST, at = 0 } = known.get(path) ?? {};
    return Math.min(left + ((Date.now() - at) / 1000) * BURST, BURST);
  }

  function send(path) {
    written.delete(path); // first, since reading the file also closes it
    const content = FS.readFile(path);
    const left = allowance(path) - 1 - content.length / BYTES_A_COPY;
    known.set(path, { version: version(path), left, at: Date.now() });
    port.postMessage({ name: nameOf(path), content }, [content.buffer]);
  }

  function forget(path) {
    written.delete(path);
    if (known.delete(path)) port.postMessage({ name: nameOf(path) });
  }

  // An error in a hook would end Python. What a hook misses is sent when the run ends.
  const safely = (hook) => (...given) => {
    try {
      hook(...given);
    } catch {}
  };
  const noteWritten = (path) => inside(path) && written.add(path);
  Object.assign(FS.trackingDelegate, {
    onOpenFile: safely((path, flags) => flags & WRITING && noteWritten(resolved(path))),
    onWriteToFile: safely((path) => {
      // A log may be flushed and never closed. Half the allowance is left for closing.
      if (noteWritten(path) && allowance(path) > BURST / 2 && FS.stat(path).size < SMALL) send(path);
    }),
    onCloseFile: safely((path) => written.has(path) && allowance(path) > 0 && send(path)),
    onDeletePath: safely((path) => forget(resolved(path))),
    onMovePath: safely((...paths) => {
      const [from, to] = paths.map(resolved);
      for (const path of filesAt(to)) {
        forget(from + path.slice(to.length));
        if (inside(path)) send(path);
      }
    }),
  });

  port.addEventListener("message", (event) => {
    const { name, content } = event.data;
    if (name === undefined) return;
    event.stopImmediatePropagation(); // the rest are for Python
    const path = `${folder}/${name}`;
    try {
      FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
      known.set(path, { left: -Infinity }); // so that it is not sent back
      FS.writeFile(path, content, { canOwn: true });
      known.set(path, { version: version(path) });
      written.delete(path);
    } catch {
      forget(path); // a folder has its name
    }
  });

  return function catchUp() {
    const present = new Set(filesAt(folder));
    for (const path of known.keys()) if (!present.has(path)) forget(path);
    for (const path of present) {
      safely(() => (written.has(path) || known.get(path)?.version !== version(path)) && send(path))();
    }
  };
}
