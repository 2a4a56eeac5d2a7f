// The toolbar, the hotkeys and the class list. Users' text only ever becomes a value or a text node.

const SIZES = [1, 2, 3, 4, 5, 7, 10, 14, 20, 30, 45, 70, 100, 150, 250, 400];
const ARROWS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
// The id of the class whose value is 0, as in data/classes.py.
const ZERO = -(2 ** 31);
const valueOf = (id) => (id === ZERO ? 0 : id);

class Toolbar {
  bar = element("div", { className: "qviz-canvas-tools", role: "toolbar" });
  keys = {};
  updates = [];

  constructor(viewer, brush, refresh) {
    Object.assign(this, { viewer, refresh });
    this.addPainting(brush);
    [this.paintingKeys, this.keys] = [this.keys, {}];
    this.group(
      this.button("−", "-", () => viewer.zoom(1 / 1.5), { name: "Zoom out" }),
      this.button("+", "+", () => viewer.zoom(1.5), { name: "Zoom in" }),
      this.button("Fit", "0", () => viewer.fit()),
    );
    const toggle = (text, key, owner, flag) =>
      this.button(text, key, () => (owner[flag] = !owner[flag]), { pressed: () => owner[flag] });
    const strokes = toggle("Strokes", "s", brush, "visible");
    strokes.className = "qviz-painting";
    this.group(toggle("Overlay", "o", viewer, "showOverlay"), strokes);
    // A file would not say that its map is out of date.
    const snapshot = button("Snapshot", "Download this view as a PNG", () => this.bar.closest(".qviz-stale") || viewer.save());
    snapshot.className = "qviz-snapshot";
    this.group(snapshot);
    this.keys["="] = this.keys["+"];
    for (const [key, step] of Object.entries(ARROWS)) this.keys[key] = () => viewer.pan(...step);
  }

  addPainting(brush) {
    const { store } = brush;
    const tool = (text, key) => {
      const take = () => (brush.finish(), (brush.tool = text.toLowerCase()));
      return this.button(text, key, take, { pressed: () => brush.tool === text.toLowerCase() });
    };
    this.group(tool("Brush", "b"), tool("Eraser", "e"), tool("Polygon", "p"), tool("Pan", "h"));
    const slider = element("input", { type: "range", max: SIZES.length - 1, ariaLabel: "Brush size" });
    const shown = element("output");
    const resize = (step) => (brush.size = SIZES[step] ?? brush.size);
    slider.oninput = () => (resize(slider.value), this.refresh());
    this.updates.push(() => {
      slider.value = SIZES.indexOf(brush.size);
      shown.value = `${brush.size} px`;
    });
    this.bar.append(element("label", { title: "Brush size, in the scene's pixels ([ and ])" }, slider, shown));
    const undo = () => (brush.stroke ? brush.cancel() : store.undo());
    this.group(
      this.button("Undo", "Ctrl+z", undo, { enabled: () => store.canUndo }),
      this.button("Redo", "Ctrl+y", () => store.redo(), { enabled: () => store.future.length }),
    );
    for (const part of this.bar.children) part.className = "qviz-painting";
    Object.assign(this.keys, {
      "Ctrl+Shift+z": () => store.redo(),
      "[": () => resize(+slider.value - 1),
      "]": () => resize(+slider.value + 1),
      Enter: () => brush.finish(),
      Escape: () => brush.cancel(),
      " ": () => (brush.panning = true),
    });
    for (let n = 0; n < 9; n++) this.keys[n + 1] = () => choose(brush, store.painting.classes[n]?.id);
  }

  group(...buttons) {
    this.bar.append(element("span", { role: "group" }, ...buttons));
  }

  button(text, key, act, { name = text, pressed, enabled } = {}) {
    const title = `${name} (${key.replace(/\b[a-z]$/, (letter) => letter.toUpperCase())})`;
    const node = button(text, title, () => (act(), this.refresh()));
    node.ariaLabel = name;
    this.keys[key] = act;
    this.updates.push(() => Object.assign(node, { ariaPressed: pressed?.() ?? null, disabled: enabled && !enabled() }));
    return node;
  }

  press(event) {
    const { target, ctrlKey, metaKey, shiftKey } = event;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const typing = target.matches("input[type=text], select");
    const operating = target.matches("button, input") && [" ", "Enter", ...Object.keys(ARROWS)].includes(key);
    // AltGr, which some keyboards need for brackets, arrives as Ctrl with Alt.
    const command = (ctrlKey || metaKey) && !event.altKey;
    const keys = { ...this.keys, ...(this.viewer.brush && this.paintingKeys) };
    const act = keys[command ? `Ctrl+${shiftKey ? "Shift+" : ""}${key}` : key];
    if (typing || operating || !act) return;
    event.preventDefault();
    event.stopPropagation();
    act();
    this.refresh();
  }
}

function brushSizeFor(shape) {
  return SIZES.findLast((size) => size <= Math.max(3, Math.max(...shape) / 70));
}

function choose(brush, label) {
  if (label === undefined) return;
  brush.label = label;
  if (["eraser", "pan"].includes(brush.tool)) brush.tool = "brush";
}

class ClassList {
  list = element("div", { role: "group", ariaLabel: "Classes" });
  adder = element("select", { ariaLabel: "Add a class", onchange: () => this.add() });
  number = element("input", { type: "text", inputMode: "numeric", onchange: () => this.renumber(this.number.value) });
  numbering = element("label", {}, "Number of this class in files", this.number);
  panel = element("div", { className: "qviz-canvas-classes qviz-painting" }, this.list, this.numbering, this.adder);
  rows = new Map();
  areNew = changeDetector();

  constructor(model, brush, refresh) {
    Object.assign(this, { model, brush, refresh, store: brush.store });
  }

  add() {
    const { classes, strokes } = this.store.painting;
    const [offered, palette] = [this.model.get("suggestions"), this.model.get("palette")];
    const id = Math.max(0, ...[...classes, ...offered].map((entry) => entry.id)) + 1;
    const colour = palette.find((colour) => !classes.some((entry) => entry.colour.toUpperCase() === colour));
    const suggested = offered.find((entry) => entry.id === +this.adder.value);
    const entry = { id, name: `class ${id}`, ...suggested, colour: suggested?.colour ?? colour };
    choose(this.brush, entry.id);
    this.adder.selectedIndex = 0;
    this.store.edit({ classes: [...classes, entry], strokes });
    this.rows.get(entry.id).scrollIntoView({ block: "nearest" });
    if (!suggested) this.rows.get(id).querySelector("[type=text]").select();
  }

  change(id, change) {
    const { classes, strokes } = this.store.painting;
    this.store.edit({ classes: classes.map((entry) => (entry.id === id ? { ...entry, ...change } : entry)), strokes });
  }

  // Gives the chosen class another id. A class that has that id already takes the old one.
  renumber(text) {
    const id = +text === 0 ? ZERO : +text;
    const [old, { classes, strokes }] = [this.brush.label, this.store.painting];
    if (!text.trim() || id !== (id | 0)) return (this.number.value = valueOf(old));
    const swap = (value) => (value === old ? id : value === id ? old : value);
    this.brush.label = id;
    this.store.edit({
      classes: classes.map((entry) => ({ ...entry, id: swap(entry.id) })),
      strokes: strokes.map((stroke) => ({ ...stroke, label: swap(stroke.label) })),
    });
  }

  // Its strokes become erasers, so that what they had covered does not come back.
  remove(id) {
    const { classes, strokes } = this.store.painting;
    this.store.edit({
      classes: classes.filter((entry) => entry.id !== id),
      strokes: strokes.map((stroke) => (stroke.label === id ? { ...stroke, label: 0 } : stroke)),
    });
  }

  makeRow(id) {
    const colour = element("input", { type: "color", onchange: () => this.change(id, { colour: colour.value }) });
    const rename = () => this.change(id, { name: name.value.trim() || `class ${valueOf(id)}` });
    const name = element("input", { type: "text", maxLength: 80, ariaLabel: "Class name", onchange: rename });
    const leave = () => this.panel.closest("[tabindex]").focus({ preventScroll: true });
    // A first click picks the class and leaves the hotkeys working; a second edits its name.
    name.onmousedown = (event) => {
      if (id === this.brush.label) return;
      event.preventDefault();
      leave();
    };
    name.onkeydown = (event) => {
      if (event.key === "Enter") leave();
    };
    const remove = element("button", { onclick: (event) => (event.stopPropagation(), leave(), this.remove(id)) }, "×");
    const onclick = () => (choose(this.brush, id), this.refresh());
    return element("div", { onclick }, element("button"), colour, name, element("small"), remove);
  }

  update() {
    const { classes } = this.store.painting;
    const listed = (id) => classes.some((entry) => entry.id === id);
    if (!listed(this.brush.label)) this.brush.label = classes[0]?.id ?? null;
    this.numbering.hidden = !classes.length;
    if (this.numbered !== this.brush.label) this.number.value = valueOf((this.numbered = this.brush.label));
    // Rows are reused, so that an update does not take the focus from a name being typed.
    this.rows = new Map(classes.map(({ id }) => [id, this.rows.get(id) ?? this.makeRow(id)]));
    const rows = [...this.rows.values()];
    if (rows.length !== this.list.children.length || rows.some((row, n) => row !== this.list.children[n])) {
      this.list.replaceChildren(...rows);
    }
    classes.forEach((entry, n) => {
      const [pick, colour, name, note, remove] = rows[n].children;
      const pressed = entry.id === this.brush.label;
      Object.assign(pick, { textContent: n + 1, ariaLabel: `Paint ${entry.name}`, ariaPressed: pressed });
      Object.assign(remove, { title: "Remove this class", ariaLabel: `Remove ${entry.name}` });
      colour.ariaLabel = `Colour of ${entry.name}`;
      name.title = entry.name;
      if (rows[n].entry !== entry) [rows[n].entry, colour.value, name.value] = [entry, entry.colour, entry.name];
      note.textContent = this.model.get("notes")[entry.id] ?? "";
    });
    const offered = this.model.get("suggestions").filter(({ id }) => !listed(id));
    const options = [["+ Add a class…", ""], ["New class", "new"], ...offered.map(({ id, name }) => [name, id])];
    if (this.areNew(options)) this.adder.replaceChildren(...options.map((pair) => new Option(...pair)));
    this.adder.disabled = classes.length >= this.model.get("palette").length;
  }
}
