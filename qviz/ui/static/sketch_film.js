// Watch it anneal. Every frame of every run is in the scene, so playing asks nothing of the kernel.

const SWEEPS_A_SECOND = 30;
const FILM_SIZE = [220, 128];
const FILM_BINS = 22;
const FILM_COLOURS = { slow: BLUE, quenched: ORANGE };

// `bits` holds those of each α, then those of each α̂. A point's bits make one column.
function bitGrid(bits, { x, weights }) {
  const [width, height] = [196 / x.length, 58 / weights.length];
  const cells = [...bits].map((bit, n) => {
    const alpha = Math.floor(n / weights.length);
    const top = (alpha < x.length ? 2 : 68) + (n % weights.length) * height;
    return block(22 + (alpha % x.length) * width, top, width - 2, height - 2, bit === "1" ? "currentColor" : "var(--line)");
  });
  return [words(4, 34, "α"), words(4, 100, "α̂"), ...cells];
}

function bumpHeights(bits, { x, weights }) {
  const alpha = (n) => weights.reduce((sum, weight, k) => sum + weight * bits[n * weights.length + k], 0);
  return x.map((_, n) => alpha(n) - alpha(x.length + n));
}

function history(films, kind, run, frame) {
  const { temperatures, energies } = films[kind];
  const across = scale(0, films.slow.temperatures.length - 1, 2, 218);
  const heat = scale(Math.log(films.slow.temperatures.at(-1)), Math.log(films.slow.temperatures[0]), 110, 30);
  const up = scale(Math.min(...energies[run]), Math.max(...energies[run]), 110, 30);
  const sofar = (values, height) => values.slice(0, frame + 1).map((value, n) => [across(n), height(value)]);
  return [
    stroke([[2, 113], [218, 113]], GREY),
    words(110, 125, `sweep ${frame} of ${temperatures.length - 1}`, "middle"),
    stroke(sofar(temperatures, (value) => heat(Math.log(value))), RED, 1.5, { "stroke-dasharray": "4 2" }),
    stroke(sofar(energies[run], up), FILM_COLOURS[kind], 1.8),
    words(2, 11, `energy ${signed(energies[run][frame])}`, "start", { style: `fill: ${FILM_COLOURS[kind]}` }),
    words(218, 11, `temperature ${+temperatures[frame].toPrecision(2)}`, "end", { style: `fill: ${RED}` }),
  ];
}

// Each finished run is one brick. The axis and the bricks' height allow for all that are to come.
function histogram(films, finished) {
  const ends = (kind) => films[kind].energies.map((run) => run.at(-1));
  const all = Object.keys(films).flatMap(ends);
  const [low, high] = [Math.min(...all), Math.max(...all)];
  const bin = (energy) => Math.min(Math.floor(scale(low, high, 0, FILM_BINS)(energy)), FILM_BINS - 1);
  const tallest = Math.max(...all.map((energy) => all.filter((other) => bin(other) === bin(energy)).length));
  const [width, height] = [216 / FILM_BINS, Math.min(10, 106 / tallest)];
  const stacks = Array(FILM_BINS).fill(0);
  const shapes = Object.keys(films).flatMap((kind, row) => [
    words(218, 11 + 13 * row, `${finished[kind]} ${kind}`, "end", { style: `fill: ${FILM_COLOURS[kind]}` }),
    ...ends(kind).slice(0, finished[kind]).map(bin).map((place) =>
      block(2 + place * width, 113 - ++stacks[place] * height, width - 1, height - 0.6, FILM_COLOURS[kind], { class: "qviz-read" })),
  ]);
  const axis = [words(2, 125, signed(low)), words(110, 125, "final energy", "middle"), words(218, 125, signed(high), "end")];
  return [stroke([[2, 113], [218, 113]], GREY), ...axis, ...shapes];
}

function drawFilm(scene) {
  const { films } = scene;
  const runs = films.slow.bits.length;
  const finished = { slow: 0, quenched: 0 };
  let kind = "slow", run = 0, frame = 0;
  const lastFrame = () => films[kind].temperatures.length - 1;
  const titles = ["The bits", "Their curve", "Cooling", "Each run ends in a read"];
  const [grid, curve, cooling, reads] = titles.map((title) => picture(...FILM_SIZE, title));
  const scrub = element("input", { type: "range", min: 0, ariaLabel: "Sweep", oninput: () => seek(+scrub.value) });

  function show(newFrame) {
    frame = newFrame;
    const bits = films[kind].bits[run][frame];
    Object.assign(scrub, { max: lastFrame(), value: frame });
    morph(grid, bitGrid(bits, scene));
    morph(curve, fittedCurve(scene, bumpHeights(bits, scene), films[kind].biases[run][frame], FILM_SIZE));
    morph(cooling, history(films, kind, run, frame));
    if (frame < lastFrame()) return;
    finished[kind] = Math.max(finished[kind], run + 1);
    reads.replaceChildren(...histogram(films, finished));
  }

  function begin(newKind) {
    run = finished[newKind] < runs ? finished[newKind] : (run + 1) % runs;
    kind = newKind;
    show(0);
  }

  function step() {
    if (frame === lastFrame()) begin("slow");
    else show(frame + 1);
    return frame < lastFrame();
  }

  function seek(newFrame) {
    playing.stop();
    show(newFrame);
  }

  const playing = player(SWEEPS_A_SECOND, step);
  const tools = toolbar(
    playing.node,
    button("Step", "Offer each bit one flip", () => {
      playing.stop();
      step();
    }),
    button("Quench", "Start a run that is cold from its first sweep", () => {
      begin("quenched");
      playing.play();
    }),
    button("Finish all", `Finish ${runs} runs of each kind`, () => {
      finished.slow = finished.quenched = runs;
      seek(lastFrame());
    }),
    scrub,
  );
  show(lastFrame());
  return { nodes: [tools, ...[grid, curve, cooling, reads].map((svg, n) => panel(titles[n], svg))], stop: playing.stop };
}
