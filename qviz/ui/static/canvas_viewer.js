// Panels that show one region of a scene: pictures, zoom, pan and pinch.

const PALM_MS = 700;

class Viewer {
  stage = element("div", { className: "qviz-canvas-stage" });
  pictures = new Map();
  canvases = [];
  shape = [1, 1];
  // The scene point in the middle of each panel, and the magnification over the whole scene's.
  view = { x: 0.5, y: 0.5, zoom: 1 };
  pointers = new Map();
  showOverlay = true;
  brush = null;

  constructor(model, signal) {
    this.model = model;
    const resizing = new ResizeObserver(() => this.move());
    resizing.observe(this.stage);
    signal.addEventListener("abort", () => resizing.disconnect());
    this.stage.onpointerdown = (event) => this.press(event);
    this.stage.onpointermove = (event) => this.drag(event);
    this.stage.onpointerup = this.stage.onpointercancel = (event) => this.release(event);
    this.stage.oncontextmenu = (event) => (event.preventDefault(), event.stopPropagation());
    const wheel = (event) => {
      // In a notebook, the wheel scrolls past a canvas that is not in use.
      if (this.stage.closest(".jp-NotebookPanel .qviz-canvas:not(:focus-within)") && !event.ctrlKey) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), this.locate(event));
    };
    this.stage.addEventListener("wheel", wheel, { passive: false });
  }

  layOut() {
    const panels = this.model.get("panels");
    while (this.canvases.length > panels.length) this.canvases.pop().parentNode.remove();
    while (this.canvases.length < panels.length) {
      this.canvases.push(element("canvas", { role: "img" }));
      this.stage.append(element("figure", {}, this.canvases.at(-1), element("figcaption")));
    }
    this.canvases.forEach((canvas, n) => (canvas.ariaLabel = canvas.nextSibling.textContent = panels[n].title));
    this.redraw();
  }

  open(shape) {
    this.shape = shape;
    this.pictures.clear();
    this.fit();
  }

  async receive({ name, detail, box }, [png]) {
    const layer = this.pictures.get(name) ?? {};
    this.pictures.set(name, layer);
    // Pictures decode in any order but must take effect in the order sent.
    const decoded = png && createImageBitmap(new Blob([png], { type: "image/png" }));
    layer.queue = Promise.all([decoded, layer.queue]).then(([bitmap]) => {
      for (const slot of detail ? ["detail"] : ["detail", "whole"]) {
        layer[slot]?.bitmap.close();
        delete layer[slot];
      }
      if (bitmap) layer[detail ? "detail" : "whole"] = { bitmap, box };
      this.redraw();
    });
  }

  get size() {
    return [this.canvases[0]?.clientWidth || 1, this.canvases[0]?.clientHeight || 1];
  }

  // Screen pixels to one of the scene's.
  get scale() {
    const [width, height] = this.size;
    return this.view.zoom * Math.min(width / this.shape[1], height / this.shape[0]);
  }

  locate({ clientX, clientY, target }) {
    // In Safari, a coalesced pointer event may have no target.
    const box = (target?.closest?.("canvas") ?? this.canvases[0]).getBoundingClientRect();
    const [right, down] = [clientX - box.x - box.width / 2, clientY - box.y - box.height / 2];
    return [this.view.x + right / this.scale, this.view.y + down / this.scale];
  }

  fit() {
    this.move({ x: this.shape[1] / 2, y: this.shape[0] / 2, zoom: 1 });
  }

  pan(right, down) {
    this.move({ x: this.view.x - right / this.scale, y: this.view.y - down / this.scale });
  }

  zoom(factor, [x, y] = [this.view.x, this.view.y]) {
    const zoom = Math.max(1, this.view.zoom * Math.min(factor, 64 / this.scale));
    const ratio = this.view.zoom / zoom;
    if (zoom === 1 && factor < 1) this.fit();
    else this.move({ x: x + (this.view.x - x) * ratio, y: y + (this.view.y - y) * ratio, zoom });
  }

  move(change) {
    const { x, y, zoom } = { ...this.view, ...change };
    const within = (value, size) => Math.min(Math.max(value, 0), size);
    this.view = { x: within(x, this.shape[1]), y: within(y, this.shape[0]), zoom };
    this.redraw();
    clearTimeout(this.resting);
    this.resting = setTimeout(() => {
      if (!this.stage.offsetWidth) return;
      const [across, down] = this.size.map((side) => side / 2 / this.scale);
      const [left, top] = [this.view.x - across, this.view.y - down].map((v) => Math.max(0, Math.floor(v)));
      const [right, bottom] = [this.view.x + across, this.view.y + down].map(Math.ceil);
      this.model.send({ type: "zoom", left, top, right, bottom });
    }, 150);
  }

  press(event) {
    // A hand resting on the screen must not disturb the pen, whether it lands before the pen or after.
    const held = [...this.pointers.values()].map((other) => other.pointerType);
    const palm = event.pointerType === "touch" && event.timeStamp - this.penSeen < PALM_MS;
    if (event.target.tagName !== "CANVAS" || held.includes("pen") || palm) return;
    if (held.length && this.painting) this.brush?.interrupt(event);
    if (event.pointerType === "pen") this.pointers.clear();
    event.target.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, event);
    this.painting = this.pointers.size === 1 && this.brush?.press(event);
  }

  drag(event) {
    const before = this.pointers.get(event.pointerId);
    if (event.pointerType === "pen") this.penSeen = event.timeStamp;
    if (before || !this.pointers.size) this.brush?.hover(event);
    if (!before) return;
    this.pointers.set(event.pointerId, event);
    if (this.painting) return this.brush?.drag(event);
    const count = this.pointers.size;
    this.pan((event.clientX - before.clientX) / count, (event.clientY - before.clientY) / count);
    const other = [...this.pointers.values()].find((pointer) => pointer !== event);
    if (!other) return;
    const gap = ({ clientX, clientY }) => Math.hypot(clientX - other.clientX, clientY - other.clientY) || 1;
    const [a, b] = [this.locate(event), this.locate(other)];
    this.zoom(gap(event) / gap(before), [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2]);
  }

  release(event) {
    if (this.pointers.delete(event.pointerId) && this.painting) this.brush?.release(event);
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.canvases.forEach((canvas, n) => this.draw(canvas, this.model.get("panels")[n].overlay));
    });
  }

  // Clears a canvas, and returns its context set to scene coordinates and clipped to the scene.
  begin(canvas) {
    const [width, height] = this.size.map((side) => Math.ceil(side * devicePixelRatio));
    const [context, scale] = [canvas.getContext("2d"), this.scale * devicePixelRatio];
    Object.assign(canvas, { width, height });
    context.setTransform(scale, 0, 0, scale, width / 2 - this.view.x * scale, height / 2 - this.view.y * scale);
    context.rect(0, 0, this.shape[1], this.shape[0]);
    context.clip();
    return context;
  }

  draw(canvas, overlay) {
    const context = this.begin(canvas);
    // This shows the scene's extent where it has no data.
    Object.assign(context, { fillStyle: "#80808030" }).fill();
    this.drawLayer(context, "image");
    context.globalAlpha = this.showOverlay ? this.model.get("opacity") : 0;
    this.drawLayer(context, overlay);
    context.globalAlpha = 1;
    this.brush?.draw(context);
    Object.assign(context, { fillStyle: "#ffffff", strokeStyle: "#000000", lineWidth: 1.2 / this.scale });
    for (const [row, column] of this.model.get("dots")) {
      context.beginPath();
      context.arc(column + 0.5, row + 0.5, Math.max(2.2 / this.scale, 0.25), 0, 2 * Math.PI);
      context.fill();
      context.stroke();
    }
  }

  save() {
    const { width, height } = this.canvases[0];
    const sheet = element("canvas", { width: width * this.canvases.length, height });
    this.canvases.forEach((canvas, n) => sheet.getContext("2d").drawImage(canvas, n * width, 0));
    sheet.toBlob((blob) => download({ name: "view.png" }, [blob]));
  }

  drawLayer(context, name) {
    const { whole, detail } = this.pictures.get(name) ?? {};
    const rectangle = ({ box: [left, top, right, bottom] }) => [left, top, right - left, bottom - top];
    const place = (picture) => {
      context.imageSmoothingEnabled = rectangle(picture)[2] * this.scale < picture.bitmap.width;
      context.drawImage(picture.bitmap, ...rectangle(picture));
    };
    if (!whole) return;
    context.save();
    if (detail) {
      place(detail);
      const outside = new Path2D();
      for (const picture of [whole, detail]) outside.rect(...rectangle(picture));
      context.clip(outside, "evenodd");
    }
    place(whole);
    context.restore();
  }
}
