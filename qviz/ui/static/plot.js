// The browser side of plot.py.

const ARRAYS = { f4: Float32Array, f8: Float64Array, u1: Uint8Array };
const INK = "#222222"; // plotting.style.INK, drawn in the theme's text colour
const CONFIG = { displayModeBar: false, doubleClick: "reset", doubleClickDelay: 400, showTips: false };

function mapLeaves(value, change) {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (value?.constructor !== Object || "dtype" in value) return change(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLeaves(item, change)]));
}

function nest(flat, [rows, ...rest]) {
  if (!rest.length) return flat;
  const size = flat.length / rows;
  return Array.from({ length: rows }, (_, row) => nest(flat.subarray(row * size, (row + 1) * size), rest));
}

function unpack(value, buffers) {
  if (!value?.dtype) return value;
  const { buffer, byteOffset, byteLength } = buffers[value.buffer];
  return nest(new ARRAYS[value.dtype](buffer.slice(byteOffset, byteOffset + byteLength)), value.shape);
}

// The served page has plotly.js already; in a notebook the first plot fetches it from the kernel.
function loadPlotly(model) {
  return (window.qvizPlotly ??= new Promise((resolve) => {
    listen(model, {
      plotly(_, buffers) {
        // Hiding `define` keeps the bundle from registering with a notebook's module loader.
        new Function("define", new TextDecoder().decode(buffers[0]))();
        resolve(window.Plotly);
      },
    });
    model.send({ type: "plotly" });
  }));
}

// Plots draw a frame apart, so that the first shows without waiting for the rest.
function nextTurn() {
  const turn = window.qvizTurn ?? Promise.resolve();
  window.qvizTurn = turn.then(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  return turn;
}

function theme(el) {
  const { color, fontFamily } = getComputedStyle(el);
  const faint = "rgba(128,128,128,0.18)";
  const axis = { gridcolor: faint, zerolinecolor: "rgba(128,128,128,0.4)", automargin: true, ticklabelstandoff: 2, title: { standoff: 6 } };
  return {
    font: { color, family: fontFamily, size: el.closest(".qviz-presented") ? 20 : 12 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 52, r: 14, t: 10, b: 40 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    xaxis: axis,
    yaxis: axis,
  };
}

function assemble(parts, template) {
  const figure = { data: [], layout: { uirevision: 1 }, widget: {} };
  for (const [key, part] of Object.entries(parts)) {
    const [owner, name] = key.split("/");
    // Plotly writes into what it is given, so it gets a copy of all but the arrays.
    (figure[owner] ?? (figure.data[owner] ??= {}))[name] = mapLeaves(part, (v) => (v === INK ? template.font.color : v));
  }
  // The title stands above the plot, as text that can wrap.
  Object.assign(figure.layout, { title: null, template: { layout: structuredClone(template) } });
  return figure;
}

// Calls `onChange(parts, changed)` whenever the kernel sends a figure. Returns a function that stops it.
function followParts(model, onChange) {
  let parts = {};
  const stop = listen(model, {
    parts({ keys, changed }, buffers) {
      const fresh = mapLeaves(changed, (value) => unpack(value, buffers));
      parts = Object.fromEntries(keys.map((key) => [key, key in fresh ? fresh[key] : parts[key]]));
      onChange(parts, fresh);
    },
  });
  model.send({ type: "hello" });
  return stop;
}

// Lets the trace marked as the handle be dragged along x, in place of Plotly's zoom.
function makeDraggable(graph, model) {
  let waiting = false, next = null;
  function send() {
    if (waiting || next === null) return;
    model.send({ type: "drag", x: next });
    [waiting, next] = [true, null];
  }
  function isOnHandle({ clientX, clientY }) {
    const handle = graph.data?.find(({ meta }) => meta === "handle");
    if (!handle || !graph.classList.contains("qviz-draggable")) return false;
    const [{ xaxis, yaxis }, area] = [graph._fullLayout, graph.querySelector(".nsewdrag").getBoundingClientRect()];
    return Math.hypot(area.left + xaxis.d2p(handle.x[0]) - clientX, area.top + yaxis.d2p(handle.y[0]) - clientY) < 18;
  }
  graph.addEventListener("pointerdown", (event) => {
    if (!isOnHandle(event)) return;
    event.preventDefault(); // Plotly then gets no mousedown
    graph.setPointerCapture(event.pointerId);
  });
  function keepTouch(event) {
    if (!isOnHandle(event.touches[0])) return;
    event.preventDefault();
    event.stopPropagation();
  }
  graph.addEventListener("touchstart", keepTouch, { capture: true, passive: false });
  graph.addEventListener("pointermove", (event) => {
    graph.classList.toggle("qviz-grabbing", isOnHandle(event));
    if (!graph.hasPointerCapture(event.pointerId)) return;
    const area = graph.querySelector(".nsewdrag").getBoundingClientRect();
    next = graph._fullLayout.xaxis.p2d(Math.min(Math.max(event.clientX - area.left, 0), area.width - 0.01));
    send();
  });
  function dragged() {
    waiting = false;
    send();
  }
  return listen(model, { dragged });
}

// A notebook's cell may be out of sight and have no view, so its picture is made from the figure alone.
function initialize({ model }) {
  let timer, stop;
  function keepPicture() {
    if (stop || !model.get("in_notebook")) return;
    stop = followParts(model, (parts) => {
      clearTimeout(timer);
      timer = setTimeout(async () => model.send({ type: "picture", url: await picture(model, parts, "png") }), 300);
    });
  }
  model.on("change:in_notebook", keepPicture);
  keepPicture();
  return listen(model, { download });
}

function render({ model, el }) {
  const title = element("h3");
  const caption = element("figcaption");
  const graph = element("div", { className: "qviz-graph" });
  const whole = element("figure", { className: "qviz-plot" });
  const fileName = () => title.textContent.replace(/[^\p{L}\p{N}]+/gu, "-").toLowerCase() || "plot";
  const save = async (format) =>
    element("a", { href: await picture(model, parts, format, graph.layout), download: `${fileName()}.${format}` }).click();
  const csv = button("CSV", "Download the numbers", () => model.send({ type: "csv", name: `${fileName()}.csv` }));
  const downloads = element("span", { className: "qviz-downloads" },
    button("PNG", "Download as an image, with title and caption", () => save("png")),
    button("SVG", "Download as a drawing, with title and caption", () => save("svg")), csv);
  whole.append(element("header", {}, title, downloads, presentButton(whole)), graph, caption);
  el.append(whole);

  followStatus(model, el);

  let parts = {}, look, size = { width: 0, height: 0 };
  // `dirty`: the screen is behind `parts`. `moved`: only in the places of its points.
  let dirty = false, moved = false, drawing = false;

  async function draw() {
    if (drawing || !dirty || !size.width) return;
    drawing = el.ariaBusy = true;
    try {
      const Plotly = await loadPlotly(model);
      await nextTurn();
      dirty = false;
      const { data, layout, widget } = assemble(parts, (look ??= theme(graph)));
      Object.assign(layout, size);
      graph.classList.toggle("qviz-draggable", widget.draggable);
      graph.classList.toggle("qviz-clickable", widget.clickable);
      csv.hidden = !widget.table;
      title.textContent = graph.ariaLabel = layout.meta?.title ?? "";
      setText(caption, layout.meta?.caption ?? "");
      // Plotly keeps the margins of an earlier size, and the axes of an earlier empty figure.
      if (!data.length || layout.width !== graph.layout?.width || layout.height !== graph.layout.height) Plotly.purge(graph);
      if (!data.length) return;
      const first = !graph.data;
      // An instant transition moves points without drawing the axes again, in a third of the time.
      const fixed = layout.xaxis?.range && layout.yaxis?.range && data.every(({ type }) => type === "scatter");
      if (moved && fixed && !first) layout.transition = { duration: 0 };
      await Plotly.react(graph, data, layout, CONFIG);
      if (first) connect();
    } finally {
      drawing = el.ariaBusy = false;
    }
    draw();
  }

  function connect() {
    let zoomed = false, click;
    graph.on("plotly_click", ({ points: [{ x, y, curveNumber, pointNumber, customdata }], event }) => {
      const send = () => model.send({ type: "click", x, y, trace: curveNumber, point: pointNumber, customdata });
      clearTimeout(click);
      if (event.detail > 1) return;
      // In a zoomed plot, this may be the first half of the double click that zooms out.
      if (zoomed) click = setTimeout(send, CONFIG.doubleClickDelay + 50);
      else send();
    });
    // A last trace marked as "picked" shows the points that share the hovered one's customdata.
    graph.on("plotly_hover", ({ points: [{ data, customdata }] }) => {
      const picked = graph.data.at(-1);
      if (picked.meta !== "picked" || picked.name === String(customdata)) return;
      const same = (values) => [values.filter((_, n) => data.customdata[n] === customdata)];
      Plotly.restyle(graph, { x: same(data.x), y: same(data.y), name: String(customdata) }, graph.data.length - 1);
    });
    graph.on("plotly_doubleclick", () => clearTimeout(click));
    graph.on("plotly_relayout", (change) => {
      zoomed = Object.keys(change).some((key) => key.endsWith(".range[0]"));
      if (!Object.keys(change).some((key) => key.startsWith("xaxis."))) return;
      model.send({ type: "zoom", span: "xaxis.range[0]" in change ? graph.layout.xaxis.range : null });
    });
  }

  function redraw(onlyPoints = false) {
    moved = onlyPoints && (moved || !dirty);
    dirty = "widget/height" in parts;
    draw();
  }

  const stopDragging = makeDraggable(graph, model);
  const stop = followParts(model, (newParts, fresh) => {
    const same = Object.keys(newParts).join() === Object.keys(parts).join();
    parts = newParts;
    if (fresh["widget/height"]) {
      graph.style.setProperty("--height", fresh["widget/height"]);
      size = { width: graph.clientWidth, height: graph.clientHeight };
    }
    redraw(same && Object.keys(fresh).every((key) => /^\d+\/[xy]$|^layout\/meta$/.test(key)));
  });
  const resized = new ResizeObserver(() => {
    [size, look] = [{ width: graph.clientWidth, height: graph.clientHeight }, undefined];
    if (size.width && (size.width !== graph.layout?.width || size.height !== graph.layout.height)) redraw();
    else draw();
  });
  resized.observe(graph);
  const themed = new MutationObserver(() => {
    look = undefined;
    redraw();
  });
  themed.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });

  return () => {
    stop();
    stopDragging();
    resized.disconnect();
    themed.disconnect();
    window.Plotly?.purge(graph);
  };
}

export default { initialize, render };
