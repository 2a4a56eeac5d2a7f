// What the drawings share: SVG shapes, scales, and a curve made of bumps.

const [BLUE, ORANGE, GREEN, RED, GREY] = ["var(--accent)", "#E69F00", "#009E73", "#D55E00", "#8A8F98"];

function shape(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const words = (x, y, text, anchor = "start", more = {}) => shape("text", { x, y, "text-anchor": anchor, ...more }, text);
const block = (x, y, width, height, fill, more = {}) => shape("rect", { x, y, width, height, fill, ...more });
const stroke = (points, colour, width = 1, more = {}) =>
  shape("polyline", { points: points.join(" "), fill: "none", stroke: colour, "stroke-width": width, ...more });
const picture = (width, height, label) => shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label });
const panel = (heading, ...children) => element("section", {}, element("h4", {}, heading), ...children);
const toolbar = (...children) => element("div", { className: "qviz-sketch-tools" }, ...children);
const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);
const signed = (value) => (+value.toFixed(2)).toFixed(2).replace("-", "−");
const short = (value) => String(+value.toPrecision(3)).replace("-", "−");

// Returns the shapes of f = bias + Σ heights[n]·bumps[n], with its ε tube and the training points.
function fittedCurve({ grid, bumps, x, y, epsilon }, heights, bias, [width, height], colours = []) {
  const reach = 1.6 * Math.max(...y.map(Math.abs));
  const across = scale(grid[0], grid.at(-1), 4, width - 4);
  const up = scale(-reach, reach, height, 0);
  const trace = (values, lift = 0) => values.map((value, n) => [across(grid[n]), up(value + lift)]);
  const parts = bumps.map((bump, n) => bump.map((value) => value * heights[n]));
  const curve = grid.map((_, n) => parts.reduce((sum, part) => sum + part[n], bias));
  const tube = [...trace(curve, epsilon), ...trace(curve, -epsilon).reverse()];
  return [
    stroke([[0, up(bias)], [width, up(bias)]], "var(--line)"),
    ...(colours.length ? [words(width, up(bias) + 22, "offset b", "end")] : []),
    shape("polygon", { points: tube.join(" "), fill: GREY, opacity: 0.3 }),
    ...colours.flatMap((colour, n) => (heights[n] ? stroke(trace(parts[n], bias), colour, 1.5, { "stroke-dasharray": "4 3" }) : [])),
    stroke(trace(curve), "currentColor", 2.2),
    ...x.map((at, n) => shape("circle", { cx: across(at), cy: up(y[n]), r: colours.length ? 5.5 : 3.5, fill: colours[n] ?? RED })),
  ];
}

// Gives `svg` these shapes by changing the ones it has, since adding and removing nodes restyles the page.
function morph(svg, shapes) {
  if (svg.childElementCount !== shapes.length) return svg.replaceChildren(...shapes);
  shapes.forEach((wanted, n) => {
    const node = svg.children[n];
    for (const { name, value } of wanted.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    if (node.firstChild) node.firstChild.data = wanted.textContent;
  });
}

// Calls `step` `rate` times a second while playing. It returns false to stop, as does hiding the drawing.
function player(rate, step) {
  let request, due;
  const node = button("Play", "Play or pause", () => (request ? stop() : play()));
  function tick(now) {
    request = requestAnimationFrame(tick);
    // A display's frames come a little early or late; one that is nearly due counts.
    if (now < due - 4) return;
    due = Math.max(due + 1000 / rate, now);
    if (!node.checkVisibility() || step() === false) stop();
  }
  function play() {
    stop();
    due = performance.now();
    node.textContent = "Pause";
    request = requestAnimationFrame(tick);
  }
  function stop() {
    cancelAnimationFrame(request);
    request = undefined;
    node.textContent = "Play";
  }
  return { node, play, stop };
}
