// The tour's two opening diagrams: where the quantum step sits in each method.

const ICONS = {
  data: () => [[14, 12], [24, 22], [12, 30], [30, 9], [50, 20], [62, 30], [46, 34], [66, 13]].map(([cx, cy], n) =>
    shape("circle", { cx, cy, r: 3.5, fill: n < 4 ? BLUE : ORANGE })),
  circuit: () => [
    ...[11, 31].flatMap((y) => [stroke([[2, y], [78, y]], "currentColor"), block(10, y - 6, 13, 12, "currentColor"), block(56, y - 6, 13, 12, "currentColor")]),
    stroke([[40, 11], [40, 36]], "currentColor"),
    shape("circle", { cx: 40, cy: 11, r: 3, fill: "currentColor" }),
    shape("circle", { cx: 40, cy: 31, r: 5, fill: "none", stroke: "currentColor" }),
  ],
  bell: () => [graphOf((x) => Math.exp(-6 * x * x))],
  bowl: () => [graphOf((x) => x * x), shape("circle", { cx: 40, cy: 33, r: 4, fill: RED })],
  rugged: () => [graphOf((x) => 0.55 * x * x + 0.45 * Math.sin(7 * x) ** 2), shape("circle", { cx: 56.5, cy: 25, r: 3.5, fill: RED })],
  boundary: () => [...ICONS.data(), stroke([[44, 2], [33, 40]], "currentColor", 2)],
};

const METHODS = {
  "A quantum kernel, with classical training (Alignment and Kernels pages)": [
    ["data", "Data", "points with labels"],
    ["circuit", "Quantum kernel", "a circuit measures likeness", "quantum"],
    ["bowl", "Classical training", "an ordinary solver finds the weights"],
    ["boundary", "Prediction", "weighs a new point’s likenesses"],
  ],
  "A classical kernel, with annealed training (Regression, Map and Search pages)": [
    ["data", "Data", "points with labels"],
    ["bell", "Classical kernel", "a formula measures likeness"],
    ["rugged", "Annealed training", "an annealer finds the weights", "quantum"],
    ["boundary", "Prediction", "weighs a new point’s likenesses"],
  ],
};

// Draws a function from [−1, 1] to [0, 1].
function graphOf(height) {
  return stroke(Array.from({ length: 73 }, (_, n) => [4 + n, 38 - 34 * height(n / 36 - 1)]), "currentColor", 1.5);
}

function diagrams() {
  const stage = ([icon, name, about, kind = "classical"]) => {
    const drawing = picture(80, 42, name);
    drawing.append(...ICONS[icon]());
    return element("li", { className: `qviz-${kind}` }, drawing, element("b", {}, name), about);
  };
  return element("div", { className: "qviz-diagrams" }, ...Object.entries(METHODS).flatMap(([title, stages]) =>
    [element("h3", {}, title), element("ol", {}, ...stages.map(stage))]));
}
