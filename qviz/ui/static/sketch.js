// The browser side of sketch.py. A drawing takes a scene, and returns its nodes and perhaps a way to stop it.

const DRAWINGS = { bits: drawBits, film: drawFilm, triangle: drawTriangle };

function render({ model, el }) {
  const title = element("h3");
  const body = element("div", { className: "qviz-sketch-body" });
  const caption = element("figcaption");
  const figure = element("figure", { className: "qviz-plot qviz-sketch" });
  figure.append(element("header", {}, title, presentButton(figure)), body, caption);
  el.append(figure);
  followStatus(model, el);

  let drawing;
  function show() {
    const scene = model.get("scene");
    if (!scene.kind) return;
    const buttons = () => [...body.querySelectorAll("button")];
    const focused = buttons().indexOf(document.activeElement);
    drawing?.stop?.();
    drawing = DRAWINGS[scene.kind](scene, (what) => model.send({ type: "pick", what }));
    figure.dataset.kind = scene.kind;
    title.textContent = scene.title;
    setText(caption, scene.caption);
    body.replaceChildren(...drawing.nodes);
    buttons()[focused]?.focus({ preventScroll: true });
  }
  model.on("change:scene", show);
  show();
  return () => {
    model.off("change:scene", show);
    drawing?.stop?.();
  };
}

export default { render };
