// Turns pointer movements into strokes, and draws strokes. mapping/strokes.py finds the same shapes' pixels.

// Half a pixel's diagonal, rounded up, so that the smallest dot always holds a pixel's centre.
const SMALLEST_RADIUS = 0.75;

function trace(context, { kind, radius, points }, colour) {
  Object.assign(context, { fillStyle: colour, strokeStyle: colour, lineCap: "round", lineJoin: "round" });
  context.beginPath();
  if (kind === "runs") {
    // A run is drawn at least a screen pixel high and wide, or it would vanish from a large scene.
    const least = Math.max(1, 1 / context.getTransform().a);
    for (let n = 0; n < points.length; n += 3) {
      context.rect(points[n + 1], points[n], Math.max(least, points[n + 2] - points[n + 1]), least);
    }
    return context.fill();
  }
  // The offset gives a tap some length, without which it is not drawn.
  context.moveTo(points[0] + 1e-3, points[1]);
  for (let n = 0; n < points.length; n += 2) context.lineTo(points[n], points[n + 1]);
  context.lineWidth = Math.max(2 * radius, 2 / context.getTransform().a);
  if (kind === "polygon") context.fill("evenodd");
  else context.stroke();
}

class Brush {
  tool = "brush";
  label = null;
  size = 3;
  visible = true;
  panning = false;
  stroke = null;
  cursor = null;
  finished = document.createElement("canvas");

  constructor(viewer, store) {
    Object.assign(this, { viewer, store });
  }

  get radius() {
    return Math.max(SMALLEST_RADIUS, this.size / 2);
  }

  // Returns whether the press paints. Otherwise it pans.
  press(event) {
    const erasing = this.tool === "eraser" || event.button === 5;
    const label = erasing ? 0 : this.label;
    if (this.tool === "pan" || this.panning || ![0, 5].includes(event.button) || label === null) return false;
    const kind = this.tool === "polygon" && !erasing ? "polygon" : "brush";
    if (this.stroke?.kind !== kind) this.finish();
    this.stroke ??= { kind, label, radius: kind === "brush" ? this.radius : 1, points: [] };
    const { points } = this.stroke;
    const closes = points.length >= 6 && [0, points.length - 2].some((n) => this.distance(event, n) < 8);
    Object.assign(this, { visible: true, pressed: event.timeStamp, lasso: !points.length });
    if (closes) this.finish();
    else this.extend(event);
    return true;
  }

  // In screen pixels, from the pointer to the point that starts at index n.
  distance(event, n) {
    const [x, y] = this.viewer.locate(event);
    return Math.hypot(x - this.stroke.points[n], y - this.stroke.points[n + 1]) * this.viewer.scale;
  }

  extend(event) {
    this.stroke.points.push(...this.viewer.locate(event).map((value) => Math.round(value * 10) / 10));
    this.viewer.redraw();
  }

  drag(event) {
    const least = this.stroke?.kind === "polygon" ? 6 : Math.max(2, (this.radius * this.viewer.scale) / 4);
    const steps = event.getCoalescedEvents?.() ?? [];
    for (const step of steps.length ? steps : [event]) {
      if (this.stroke && this.distance(step, this.stroke.points.length - 2) > least) this.extend(step);
    }
  }

  release(event) {
    if (this.stroke?.kind === "brush") {
      if (event.type === "pointerup") this.extend(event);
      this.finish();
    } else if (this.lasso && this.stroke?.points.length >= 6) this.finish();
  }

  // Another pointer has landed. If the first was a palm or half of a pinch, no stroke was meant.
  interrupt({ pointerType, timeStamp }) {
    if (pointerType === "pen" || timeStamp - this.pressed < 300) this.stroke?.points.splice(this.lasso ? 0 : -2);
    if (this.stroke?.kind === "brush" || !this.stroke?.points.length) this.finish();
  }

  hover(event) {
    this.cursor = event && event.pointerType !== "touch" ? this.viewer.locate(event) : null;
    this.viewer.redraw();
  }

  cancel() {
    this.stroke = null;
    this.viewer.redraw();
  }

  finish() {
    const { stroke } = this;
    this.cancel();
    if (stroke?.points.length >= (stroke?.kind === "polygon" ? 6 : 2)) this.store.add(stroke);
  }

  colour(label) {
    return this.store.painting.classes.find((entry) => entry.id === label)?.colour ?? "#ffffff";
  }

  draw(context) {
    if (this.visible) this.drawFinished(context);
    const { stroke, cursor } = this;
    const outline = new Path2D();
    if (stroke?.points.length) {
      context.globalAlpha = stroke.kind === "brush" && stroke.label ? 1 : 0.6;
      const points = stroke.kind === "polygon" ? [...stroke.points, ...(cursor ?? [])] : stroke.points;
      trace(context, { ...stroke, points }, this.colour(stroke.label));
      context.globalAlpha = 1;
      if (stroke.kind === "polygon") {
        outline.arc(points[0], points[1], 4 / this.viewer.scale, 0, 2 * Math.PI);
        for (let n = 0; n < points.length; n += 2) outline.lineTo(points[n], points[n + 1]);
      }
    }
    if (cursor && ["brush", "eraser"].includes(this.tool)) outline.arc(...cursor, this.radius, 0, 2 * Math.PI);
    for (const [strokeStyle, width] of [["#000000", 3], ["#ffffff", 1.5]]) {
      Object.assign(context, { strokeStyle, lineWidth: width / this.viewer.scale }).stroke(outline);
    }
  }

  // Finished strokes are drawn once for each view, on a sheet of their own where the eraser can cut them.
  drawFinished(context) {
    const state = [this.store.painting, this.viewer.view, context.canvas.width, context.canvas.height];
    if (state.some((part, n) => part !== this.drawn?.[n])) {
      this.drawn = state;
      const sheet = this.viewer.begin(this.finished);
      for (const stroke of this.store.painting.strokes) {
        sheet.globalCompositeOperation = stroke.label ? "source-over" : "destination-out";
        trace(sheet, stroke, this.colour(stroke.label));
      }
    }
    context.save();
    context.resetTransform();
    // An outline sets a stroke off from the map beneath it, which has the same colour.
    context.shadowColor = "#ffffff";
    for (const [right, down] of [[1, 1], [-1, -1], [1, -1], [-1, 1]]) {
      Object.assign(context, { shadowOffsetX: right * devicePixelRatio, shadowOffsetY: down * devicePixelRatio });
      context.drawImage(this.finished, 0, 0);
    }
    context.restore();
  }
}
