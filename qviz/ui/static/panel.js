// The browser side of panel.py.

const CHUNK = 2 ** 21; // the server refuses messages over 10 MiB
const PING_MS = 2000;
const SILENT_PINGS = 5;

function render({ model, el }) {
  let state = {}, pending = {}, sending = {}, silence = 0;
  const layoutHasChanged = changeDetector();
  const waiting = new Map();
  const controls = new Map();

  // Resolves to whether the kernel did what was asked, or to null if the request was lost on the way.
  function ask(message, buffers) {
    const request = Math.floor(Math.random() * 2 ** 48);
    model.send({ ...message, request }, undefined, buffers);
    el.ariaBusy = true;
    return new Promise((resolve) => waiting.set(request, resolve)).finally(() => {
      waiting.delete(request);
      el.ariaBusy = waiting.size > 0;
    });
  }

  async function set(name, value) {
    pending[name] = value;
    if (Object.keys(sending).length) return show();
    while (Object.keys(pending).length) {
      // One setting at a time, since each is checked against the ranges that those before it leave.
      const [first, ...rest] = Object.entries(pending);
      [sending, pending] = [Object.fromEntries([first]), Object.fromEntries(rest)];
      const answer = ask({ type: "set", changes: sending });
      show();
      if ((await answer) === null) pending = { ...sending, ...pending };
    }
    sending = {};
    show();
  }

  // The kernel takes one upload at a time.
  let uploads = Promise.resolve();
  const upload = (...what) => (uploads = uploads.catch(() => {}).then(() => transfer(...what)));

  async function transfer(role, files, report) {
    const sizes = files.map((item) => item.size);
    let sent = 0;
    if (!(await ask({ type: "begin", names: files.map((item) => item.name), sizes }))) return;
    for (const [index, item] of files.entries()) {
      for (let start = 0; start < item.size; start += CHUNK) {
        const chunk = await item.slice(start, start + CHUNK).arrayBuffer();
        const done = await ask({ type: "chunk", index }, [chunk]);
        if (done === null) return ask({ type: "end", role }); // the kernel says that a part is missing
        if (!done) return;
        report((sent += chunk.byteLength) / sizes.reduce((a, b) => a + b));
      }
    }
    await ask({ type: "end", role });
  }

  const choose = (name) => ask({ type: "choose", name });
  const presets = element("select", { ariaLabel: "Presets" });
  presets.onchange = () => {
    choose(presets.value);
    presets.selectedIndex = 0;
  };
  const leading = element("div", { className: "qviz-leading" });
  const groups = element("div");
  const more = element("details", { className: "qviz-more" }, element("summary", {}, "More"), groups);
  const hints = element("div", { className: "qviz-hints" });
  const open = control({ id: "open", kind: "file" }, (files, report) => upload("open", files, report));
  // An iPad greys out files of a type that it does not know, so any file may be chosen.
  open.show({ label: "Open work…", accept: "", multiple: false });
  const save = button("Save work", "Download the settings, data and labels as one file", () => ask({ type: "save" }));
  const share = sharing();
  const lost = element("div", { className: "qviz-lost", role: "alert", hidden: true });
  const reset = button("Reset", "Return to the opening settings", () => choose("Reset"));
  const handle = button("All controls", "", () => {
    handle.ariaExpanded = handle.ariaExpanded !== "true";
    handle.textContent = handle.ariaExpanded === "true" ? "Back to the figure" : "All controls";
  });
  handle.className = "qviz-handle";
  el.append(lost, element("div", { className: "qviz-panel" }, handle, element("div", { className: "qviz-pair" }, presets, reset),
    leading, hints, more, share.node, element("div", { className: "qviz-pair" }, save, open.node)));

  function arrange() {
    const opened = new Set([...groups.children].filter((group) => group.open).map((group) => group.firstChild.textContent));
    const sections = new Map();
    leading.replaceChildren();
    for (const spec of state.controls) {
      const { id, field, kind, folded } = spec;
      const send = kind === "file" ? (files, report) => upload(id, files, report) : (value) => set(field, value);
      if (!controls.has(id)) controls.set(id, control(spec, send));
      const title = spec.group || "Other settings";
      if (folded && !sections.has(title)) {
        sections.set(title, element("details", { open: opened.has(title) }, element("summary", {}, title)));
      }
      (folded ? sections.get(title) : leading).append(controls.get(id).node);
    }
    groups.replaceChildren(...sections.values());
    more.hidden = !sections.size;
    if (sections.size === 1) groups.firstChild.open = true;
    const names = ["Presets…", ...state.presets];
    presets.replaceChildren(...names.map((name, index) => element("option", { hidden: !index }, name)));
    hints.replaceChildren(...(state.hints.length ? [element("h4", {}, "Try this")] : []),
      ...state.hints.map((name) => button(name, "", () => choose(name))));
  }

  function show() {
    if (layoutHasChanged([state.controls.map((spec) => [spec.id, spec.folded]), state.presets, state.hints])) arrange();
    const values = { ...state.values, ...sending, ...pending };
    for (const spec of state.controls) controls.get(spec.id).show(spec, values[spec.field]);
    share.show(state);
  }

  const stop = listen(model, {
    state(changed) {
      state = { ...state, ...changed };
      if (state.controls) show();
    },
    answer: ({ request, done }) => waiting.get(request)?.(done),
    pong({ after }) {
      // The kernel answers in order, so a request from before this ping that still waits was lost on the way.
      for (const [request, resolve] of waiting) if (after.includes(request)) resolve(null);
      if (!lost.hidden) model.send({ type: "hello" });
      silence = 0;
      lost.hidden = true;
    },
  });
  const watch = setInterval(() => {
    const remedy = state.link ? "reload the page: settings, strokes and pins come back." : "run its cell again.";
    lost.textContent = `This page has lost its kernel, or the kernel is busy. If this message stays, ${remedy}`;
    lost.hidden = ++silence <= SILENT_PINGS;
    try {
      model.send({ type: "ping", after: [...waiting.keys()] });
    } catch {
      silence = SILENT_PINGS; // sending throws once the kernel is known to be dead
    }
  }, PING_MS);
  model.send({ type: "hello" });

  // The panel is in its page only once it has a size.
  let stopMarking;
  const placed = new ResizeObserver(() => {
    const page = el.closest(".qviz-page");
    if (page) stopMarking ??= watchTerms(page);
  });
  placed.observe(el);

  return () => {
    placed.disconnect();
    stopMarking?.();
    stop();
    clearInterval(watch);
  };
}

export default { initialize: ({ model }) => listen(model, { download }), render };
