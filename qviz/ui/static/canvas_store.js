// The painting: its history, its copy in the browser's storage, and its way to the kernel (see canvas.py).
// A painting is never changed in place, so history shares strokes and compares them by identity.

const PATIENCE_MS = 3000;
const HISTORY = 200;

class Store {
  painting = { classes: [], strokes: [] };
  key = null;
  past = [];
  future = [];
  notice = "";
  waiting = false;
  // Whether a button has asked the kernel for a change, which an undo must not overtake.
  expecting = false;
  unconfirmed = new Map();
  // By key, the paintings that the storage had no room for. What it holds for them is out of date.
  unkept = new Map();

  constructor(model, onChange, signal) {
    Object.assign(this, { model, onChange });
    // Two tabs or cells on one scene share one painting; otherwise each would overwrite the other's.
    const follow = (event) => {
      const theirs = event.key === this.slot && event.sender !== this && this.stored();
      if (theirs) this.edit(theirs, false);
    };
    addEventListener("storage", follow, { signal });
    signal.addEventListener("abort", () => clearTimeout(this.timer));
  }

  get slot() {
    return `qviz-painting-1:${this.key}`;
  }

  stored() {
    try {
      const { classes, strokes } = JSON.parse(localStorage.getItem(this.slot));
      const whole = classes.every((entry) => entry.id) && strokes.every((stroke) => stroke.points.length);
      return whole ? { classes, strokes } : null;
    } catch {
      return null;
    }
  }

  edit(painting, keep = true) {
    this.past = [...this.past.slice(-HISTORY), this.painting];
    this.future = [];
    this.set(painting, keep);
  }

  add(stroke) {
    if (!this.key) return;
    this.edit({ ...this.painting, strokes: [...this.painting.strokes, stroke] });
  }

  get canUndo() {
    return this.past.length + this.painting.strokes.length > 0;
  }

  undo() {
    if (this.expecting) return this.model.send({ type: "undo" });
    if (!this.canUndo) return;
    this.future.push(this.painting);
    // History does not outlive a reload, but the order of the strokes does.
    this.set(this.past.pop() ?? { ...this.painting, strokes: this.painting.strokes.slice(0, -1) });
  }

  redo() {
    if (!this.future.length) return;
    this.past.push(this.painting);
    this.set(this.future.pop());
  }

  set(painting, keep = true) {
    Object.assign(this, { painting, notice: "", expecting: false });
    if (keep) this.keep();
    this.push();
    this.onChange();
  }

  keep() {
    try {
      localStorage.setItem(this.slot, JSON.stringify(this.painting));
      this.unkept.delete(this.key);
      // The browser tells only other tabs.
      const from = { sender: this, owner: this.model.get("owner") };
      dispatchEvent(Object.assign(new StorageEvent("storage", { key: this.slot }), from));
    } catch {
      this.unkept.set(this.key, this.painting);
      this.notice = "This browser has no room to keep the strokes. Save your work before you leave.";
    }
  }

  // Sends what differs from the last painting sent, or everything if the kernel may have missed that.
  push(whole = false) {
    const { classes, strokes } = this.painting;
    let keep = 0;
    while (!whole && keep < strokes.length && strokes[keep] === this.sent.strokes[keep]) keep++;
    const [base, revision] = [whole ? null : this.revision, Math.random().toString(36).slice(2)];
    Object.assign(this, { sent: this.painting, revision });
    this.unconfirmed.set(revision, this.painting);
    this.watch();
    try {
      this.model.send({ type: "edit", key: this.key, base, revision, keep, add: strokes.slice(keep), classes });
    } catch {
      this.waiting = true; // sending throws once the kernel is known to be dead
    }
  }

  // Asks with an empty edit, which is cheap to queue for a kernel that is only busy.
  watch() {
    this.timer ??= setTimeout(() => {
      Object.assign(this, { timer: null, waiting: true, resent: false });
      this.onChange();
      this.push();
    }, PATIENCE_MS);
  }

  settle() {
    clearTimeout(this.timer);
    Object.assign(this, { timer: null, waiting: false });
    if (this.unconfirmed.size) this.watch();
    this.onChange();
  }

  resend() {
    if (!this.unconfirmed.size || this.resent) return;
    this.resent = true;
    this.push(true);
  }

  confirm(revision) {
    if (!this.unconfirmed.has(revision)) return;
    this.confirmed = this.unconfirmed.get(revision);
    for (const earlier of this.unconfirmed.keys()) {
      this.unconfirmed.delete(earlier);
      if (earlier === revision) break;
    }
    this.resent = false;
    this.settle();
  }

  adopt({ key, painting, revision, overrides, refusal }) {
    const opening = key !== this.key;
    if (!opening && !refusal && (!overrides || revision === this.adopted)) return;
    const unseen = opening ? [] : this.painting.strokes.filter((s) => !this.confirmed.strokes.includes(s));
    const known = this.painting.classes;
    this.unconfirmed.clear();
    Object.assign(this, { key, revision, adopted: revision, sent: painting, confirmed: painting, resent: false });
    if (opening) {
      const kept = this.unkept.get(key) ?? this.stored();
      Object.assign(this, { painting: kept ?? painting, past: [], future: [], notice: "" });
      if (overrides) this.edit(painting);
      else if (kept) {
        this.push(true);
        if (!this.unkept.has(key)) this.notice = "Your strokes were restored from this browser.";
      }
    } else if (refusal) {
      Object.assign(this, { painting, notice: `The last change was not accepted. ${refusal}` });
      // Left in the storage, the refused change would get the whole painting refused after a reload.
      if (this.past.length) this.keep();
    } else {
      // Strokes that crossed with the kernel's change go on top of it.
      const lacks = (id) => !painting.classes.some((entry) => entry.id === id);
      const needed = known.filter(({ id }) => lacks(id) && unseen.some((stroke) => stroke.label === id));
      this.edit({ classes: [...painting.classes, ...needed], strokes: [...painting.strokes, ...unseen] });
    }
    this.settle();
  }
}
