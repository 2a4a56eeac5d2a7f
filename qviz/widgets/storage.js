// The browser side of storage.py.

function initialize({ model, signal }) {
  const ours = (key) => key?.startsWith("qviz-");
  const report = (keys) =>
    model.send({ type: "slots", slots: Object.fromEntries(keys.map((key) => [key, localStorage.getItem(key)])) });
  // Only other tabs' events are trusted; this tab's changes have reached the kernel already.
  addEventListener("storage", (event) => event.isTrusted && ours(event.key) && report([event.key]), { signal });
  try {
    report(Object.keys(localStorage).filter(ours));
  } catch {
    report([]); // the browser's settings forbid storage
  }
  return listen(model, {
    put({ slots }) {
      try {
        for (const [key, text] of Object.entries(slots)) {
          if (text === null) localStorage.removeItem(key);
          else localStorage.setItem(key, text);
        }
      } catch {
        model.send({ type: "full" });
      }
    },
  });
}

export default { initialize };
