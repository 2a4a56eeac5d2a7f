// Puts the canvas together. canvas.py describes the messages.

const WAITING = "Waiting for the kernel. Your strokes are kept in this browser, and a reload brings them back.";

function render({ model, el, signal }) {
  const viewer = new Viewer(model, signal);
  const store = new Store(model, refresh, signal);
  const brush = new Brush(viewer, store);
  const toolbar = new Toolbar(viewer, brush, refresh);
  const classes = new ClassList(model, brush, refresh);
  const notice = element("p", { className: "qviz-canvas-notice", role: "status" });
  const legend = element("div", { className: "qviz-canvas-legend" });
  const body = element("div", { className: "qviz-canvas-body" }, viewer.stage, notice, classes.panel);
  const root = element("div", { className: "qviz-canvas", tabIndex: 0 }, toolbar.bar, body, legend);
  toolbar.group(presentButton(root));
  // Otherwise JupyterLab takes the hotkeys, and B inserts a cell.
  root.dataset.lmSuppressShortcuts = "true";
  root.onkeydown = (event) => toolbar.press(event);
  root.onkeyup = root.onblur = () => ((brush.panning = false), refresh());
  viewer.stage.addEventListener("pointerdown", () => root.focus({ preventScroll: true }));
  viewer.stage.onpointerleave = () => brush.hover(null);
  addEventListener("pagehide", () => brush.finish(), { signal });
  // A tablet may discard a hidden tab with no further event. An open polygon can wait for its next corner.
  document.addEventListener("visibilitychange", () => brush.stroke?.kind === "brush" && brush.finish(), { signal });
  // The page's buttons that change the painting hand the keys back, so that Ctrl+Z undoes them.
  const follow = ({ target }) => {
    if (!target.closest?.(".qviz-edits-painting")?.closest(".qviz-page").contains(root)) return;
    root.focus({ preventScroll: true });
    store.expecting = true;
  };
  addEventListener("click", follow, { signal, capture: true });
  el.append(root);

  function refresh() {
    toolbar.updates.forEach((update) => update());
    classes.update();
    notice.textContent = store.waiting ? WAITING : store.notice;
    root.ariaBusy = store.unconfirmed.size > 0 && !store.waiting;
    root.dataset.tool = viewer.brush && !brush.panning ? brush.tool : "pan";
    viewer.redraw();
  }

  function layOut() {
    const entry = ({ name, colour }) => element("span", {}, element("i", { style: `background: ${colour}` }), name);
    legend.replaceChildren(...model.get("legend").map(entry));
    root.dataset.editable = model.get("editable");
    viewer.brush = model.get("editable") ? brush : null;
    viewer.layOut();
    refresh();
  }

  for (const name of ["editable", "panels", "opacity", "dots", "legend", "notes", "suggestions"]) {
    model.on(`change:${name}`, layOut);
  }
  layOut();
  const stop = listen(model, {
    picture: (message, buffers) => viewer.receive(message, buffers ?? []),
    undo: () => ((store.expecting = false), store.undo()),
    missed: () => store.resend(),
    confirmed: ({ revision }) => store.confirm(revision),
    painting(message) {
      if (!message.key) return;
      if (message.key !== store.key) {
        viewer.open(message.shape);
        Object.assign(brush, { stroke: null, label: null, size: brushSizeFor(message.shape) });
      }
      store.adopt(message);
    },
  });
  model.send({ type: "hello" });
  return stop;
}

export default { render };
