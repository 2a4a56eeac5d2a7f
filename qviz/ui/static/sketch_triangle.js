// Why chains have a best strength: a triangle on four qubits, its couplers on the chip, and its reads.

const QUBITS = { A: [50, 26], B: [170, 26], "C₁": [170, 104], "C₂": [50, 104] };
const LINKS = [[0, 1], [1, 2], [0, 3], [2, 3]]; // in the order of the scene's couplers; the last is the chain
const OUTCOMES = { best: [BLUE, "best answer"], broken: [RED, "wrong, chain broken"], wrong: [GREY, "wrong, chain whole"] };

function ring(spins, vote) {
  const places = Object.values(QUBITS);
  const broken = spins[2] !== spins[3];
  const arrow = (spin) => (spin > 0 ? "↑" : "↓");
  const links = LINKS.slice(0, 3).map(([a, b]) => stroke([places[a], places[b]], GREY, 2, spins[a] === spins[b] ? { "stroke-dasharray": "2 4" } : {}));
  const qubits = Object.entries(QUBITS).flatMap(([name, [x, y]], n) => [
    shape("circle", { cx: x, cy: y, r: 17, fill: spins[n] > 0 ? "currentColor" : "var(--paper)", stroke: "currentColor" }),
    words(x, y + 7, arrow(spins[n]), "middle", { style: `font-size: 20px; fill: ${spins[n] > 0 ? "var(--paper)" : "currentColor"}` }),
    words(x + (x < 110 ? -32 : 32), y + 4, name, "middle"),
  ]);
  const verdict = `Vote ${arrow(spins[2])}${arrow(spins[3])}${broken ? ", a tie" : ""}: C = ${arrow(vote)}`;
  return [
    ...links,
    stroke([places[2], places[3]], broken ? RED : GREEN, 7, broken ? { "stroke-dasharray": "51 18" } : {}),
    ...qubits,
    words(110, 18, "want to differ", "middle"),
    words(110, 68, "dotted: they do not", "middle", { opacity: 0.7, style: "font-size: 9px" }),
    words(110, 93, broken ? "broken chain" : "chain", "middle"),
    words(110, 143, verdict, "middle", { "font-weight": 700 }),
  ];
}

function couplerBars({ couplers, temperature, noise }) {
  const up = scale(0, 2, 132, 14);
  const bars = ["A–B", "B–C₁", "A–C₂", "chain"].flatMap((name, n) => {
    const [x, top] = [6 + 40 * n, up(Math.abs(couplers[n]))];
    const size = short(Math.abs(+couplers[n].toPrecision(2)));
    const label = words(x + 15, Math.min(top, up(temperature + noise)) - 3, size, "middle");
    return [block(x, top, 30, 132 - top, n < 3 ? "currentColor" : GREEN), label, words(x + 15, 145, name, "middle")];
  });
  const floor = up(temperature + noise);
  const haze = block(0, floor, 220, 132 - floor, ORANGE, { opacity: 0.5 });
  // A chip's couplers reach +1, and −2 for a chain.
  const limit = stroke([[0, up(1)], [121, up(1)], [121, up(2)], [220, up(2)]], GREY, 1, { "stroke-dasharray": "3 3" });
  return [limit, words(220, 26, "chip's limit", "end"), ...bars, haze, words(220, floor - 15, "heat and", "end"), words(220, floor - 3, "noise", "end")];
}

function drawTriangle(scene) {
  const { spins, votes, outcomes } = scene;
  const [qubits, bars, reads] = ["The four qubits in one read", "The couplers' sizes", "The reads"].map((label) => picture(220, 150, label));
  const place = (n) => [1 + (n % 20) * 11, 1 + Math.floor(n / 20) * 10];
  const marker = block(0, 0, 11, 10, "none", { stroke: "currentColor", "stroke-width": 2 });
  let shown;

  function show(n) {
    shown = n % spins.length;
    qubits.replaceChildren(...ring(spins[shown], votes[shown]));
    marker.setAttribute("transform", `translate(${place(shown).map((at) => at - 1)})`);
  }

  outcomes.forEach((outcome, n) => reads.append(Object.assign(block(...place(n), 9, 8, OUTCOMES[outcome][0]), { onclick: () => show(n) })));
  Object.entries(OUTCOMES).forEach(([outcome, [colour, name]], row) => {
    const count = outcomes.filter((each) => each === outcome).length;
    reads.append(block(1, 108 + 14 * row, 9, 8, colour), words(15, 116 + 14 * row, `${count} ${name}`));
  });
  reads.append(marker);
  bars.append(...couplerBars(scene));
  show(0);
  const playing = player(3, () => show(shown + 1));
  const first = panel("Four qubits, one read", qubits, toolbar(playing.node, button("Step", "Show the next read", () => show(shown + 1))));
  return { nodes: [first, panel("Couplers on the chip", bars), panel(`${spins.length} reads`, reads)], stop: playing.stop };
}
