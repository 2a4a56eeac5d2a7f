// From a fit to bits: a button for each bit, and the curve, the matrix Q and the energy that they give.

const POINT_COLOURS = [BLUE, GREEN, "#CC79A7"];

function bitButtons({ bits, weights, alphas }, pick) {
  const rows = POINT_COLOURS.map((colour, point) => {
    const cells = ["α", "α̂"].map((symbol, side) => {
      const alpha = side * POINT_COLOURS.length + point;
      const name = symbol + "₁₂₃"[point];
      const buttons = weights.map((weight, k) => {
        const bit = alpha * weights.length + k;
        const node = button(short(weight), `Bit ${k + 1} of ${name}`, () => pick(bit));
        return Object.assign(node, { ariaPressed: Boolean(bits[bit]), ariaLabel: node.title });
      });
      return element("div", {}, element("span", {}, ...buttons), element("span", {}, `${name} = ${short(alphas[alpha])}`));
    });
    return element("div", { className: "qviz-bit-row", style: `--point: ${colour}` }, ...cells);
  });
  const heads = ["α pulls up", "α̂ pulls down"].map((text) => element("div", {}, text));
  return [element("div", { className: "qviz-bit-row" }, ...heads), ...rows];
}

function matrix({ Q, bits, weights }) {
  const svg = picture(220, 200, "The matrix Q, with the cells of the bits that are on lit");
  const [left, top, size] = [32, 16, 180 / Q.length];
  const largest = Math.max(...Q.flat().map(Math.abs));
  Q.forEach((row, i) => row.forEach((value, j) => {
    if (j < i) return;
    const lit = bits[i] && bits[j];
    const strength = Math.sqrt(Math.abs(value) / largest);
    const look = lit ? { stroke: "currentColor", "fill-opacity": 0.3 + 0.7 * strength } : { opacity: 0.06 + 0.3 * strength };
    const cell = block(left + j * size, top + i * size, size - 1, size - 1, value < 0 ? BLUE : RED, look);
    cell.append(shape("title", {}, signed(value)));
    svg.append(cell);
  }));
  ["α₁", "α₂", "α₃", "α̂₁", "α̂₂", "α̂₃"].forEach((name, n) => {
    const middle = (n + 0.5) * weights.length * size;
    svg.append(words(left + middle, 11, name, "middle"));
    svg.append(words(left + n * weights.length * size - 4, top + middle + 4, name, "end"));
  });
  svg.append(block(0, 170, 9, 9, BLUE), words(13, 178, "lowers E"), block(0, 185, 9, 9, RED), words(13, 193, "raises E"));
  return svg;
}

function energyBars({ parts, rivals }) {
  const svg = picture(220, 200, "The energy and its parts");
  const rows = [...Object.entries(parts), ...Object.entries(rivals)];
  const values = rows.map(([, value]) => value);
  const across = scale(Math.min(0, ...values), Math.max(0, ...values), 132, 218);
  rows.forEach(([name, value], n) => {
    const isTotal = n >= Object.keys(parts).length;
    const y = 18 + 28 * n + (isTotal ? 16 : 0);
    const bold = name === "Your energy" ? { "font-weight": 700 } : {};
    const [from, to] = [across(Math.min(0, value)), across(Math.max(0, value))];
    svg.append(words(0, y, name, "start", bold), words(127, y, signed(value), "end", bold));
    svg.append(block(from, y - 11, to - from, 14, !isTotal ? (value < 0 ? BLUE : RED) : name === "Your energy" ? "currentColor" : GREY));
  });
  svg.append(stroke([[0, 92], [220, 92]], "var(--line)"), stroke([[across(0), 2], [across(0), 184]], GREY));
  return svg;
}

function drawBits(scene, pick) {
  const curve = picture(220, 200, "The fitted curve, its tube, and a bump on each point");
  curve.append(...fittedCurve(scene, scene.heights, scene.bias, [220, 200], POINT_COLOURS));
  const choices = scene.choices.map((name) => button(name, `Set the bits: ${name}`, () => pick(name)));
  const nodes = [
    panel("1. Press a bit", ...bitButtons(scene, pick), toolbar(...choices)),
    panel("2. Bumps make a curve", curve),
    panel("3. Cells of Q light up", matrix(scene)),
    panel("4. Cells sum to energy", energyBars(scene)),
    element("p", { className: "qviz-equation" }, ...scene.equations.map((text) => element("span", {}, text))),
  ];
  return { nodes };
}
