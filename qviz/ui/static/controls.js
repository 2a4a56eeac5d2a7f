// One builder for each kind of control. Each returns its nodes and a function that shows (spec, value).

const LOG_STEPS = 240;

function entryBox(properties) {
  const entry = element("input", properties);
  entry.onkeydown = ({ key }) => {
    if (key === "Enter") entry.onchange(); // JupyterLab prevents the change event
  };
  return entry;
}

function number(set) {
  const slider = element("input", { type: "range" });
  const entry = entryBox({ type: "number", step: "any" });
  const marks = element("div", { className: "qviz-marks" });
  const hasChanged = changeDetector();
  let spec, value, timer, dragged, typing;
  const play = button("▶", "Play", () => {
    timer = timer ? clearInterval(timer) : setInterval(advance, 40);
    play.textContent = timer ? "❚❚" : "▶";
  });

  function advance() {
    if (!slider.offsetParent) return play.click();
    // A change that is under way may move this slider's value and range.
    if (slider.closest("[aria-busy=true]")) return;
    const next = value + (spec.high - spec.low) / 300;
    set(next > spec.high || next < spec.low ? spec.low : next);
  }

  function sliderValue() {
    const { low, high, log, whole, step } = spec;
    const exact = log ? low * (high / low) ** (slider.value / LOG_STEPS) : +slider.value;
    const unit = step ?? 1;
    const round = whole ? Math.round(exact / unit) * unit : +exact.toPrecision(log ? 3 : 10);
    return Math.min(Math.max(round, low), high);
  }

  slider.oninput = () => set((dragged = sliderValue()));
  slider.onkeydown = (event) => {
    // At the low end of a logarithmic slider, one step of the thumb is less than one whole number.
    const sign = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key];
    if (!(sign && spec.log && spec.whole && value !== null && value < 50)) return;
    event.preventDefault();
    set(Math.min(Math.max(value + sign, spec.low), spec.high));
  };
  entry.oninput = () => (typing = true);
  entry.onchange = entry.onblur = () => {
    if (typing) {
      typing = false;
      set(entry.value === "" ? null : +entry.value);
    }
  };

  function show(newSpec, newValue) {
    const changed = hasChanged(newSpec);
    [spec, value] = [newSpec, newValue];
    const { low, high, log, whole, step } = spec;
    if (changed) {
      slider.hidden = spec.slider === false || low === null || high === null;
      play.hidden = !spec.play;
      entry.placeholder = spec.empty ?? "auto";
      slider.ariaLabel = spec.label;
      entry.ariaLabel = `${spec.label}, exact value`;
      const linear = { min: low, max: high, step: step ?? (whole ? 1 : (high - low) / 1000) };
      Object.assign(slider, log ? { min: 0, max: LOG_STEPS, step: 1 } : linear);
      marks.replaceChildren(...Object.entries(spec.marks ?? {}).map(([name, at]) => button(name, "", () => set(at))));
    }
    // The thumb stays where it was dragged, although its value was rounded.
    if (value !== dragged || (changed && !log)) {
      slider.value = log ? (LOG_STEPS * Math.log((value ?? low) / low)) / Math.log(high / low) : (value ?? low);
      dragged = undefined;
    }
    slider.ariaValueText = `${value ?? "automatic"}`;
    if (typing) return;
    if (value === null || whole) entry.value = value ?? "";
    else entry.value = +value.toPrecision(value > 999 ? 7 : 4);
  }
  return { beside: [entry], below: [element("div", { className: "qviz-track" }, play, slider), marks], show };
}

function menu(set) {
  const select = element("select");
  const hasChanged = changeDetector();
  function show({ choices, label }, value) {
    const options = choices.some(([choice]) => choice === value) ? choices : [[value, `${value}`], ...choices];
    if (hasChanged(options)) select.replaceChildren(...options.map(([, text]) => element("option", {}, text)));
    select.ariaLabel = label;
    select.selectedIndex = options.findIndex(([choice]) => choice === value);
    select.onchange = () => set(options[select.selectedIndex][0]);
  }
  return { below: [select], show };
}

function text(set) {
  const entry = entryBox({ type: "text", onchange: () => set(entry.value) });
  function show({ label }, value) {
    entry.ariaLabel = label;
    if (entry !== document.activeElement) entry.value = value;
  }
  return { below: [entry], show };
}

function toggle(set) {
  const box = element("input", { type: "checkbox", onchange: () => set(box.checked) });
  return { beside: [box], show: (_, value) => (box.checked = value) };
}

function many(set) {
  const list = element("div", { className: "qviz-many" });
  const hasChanged = changeDetector();
  function show({ choices }, value) {
    if (hasChanged(choices)) {
      list.replaceChildren(...choices.map(([, text]) => element("label", {}, element("input", { type: "checkbox" }), text)));
    }
    const boxes = list.querySelectorAll("input");
    choices.forEach(([choice], index) => (boxes[index].checked = value.includes(choice)));
    list.onchange = () => set(choices.filter((_, index) => boxes[index].checked).map(([choice]) => choice));
  }
  return { below: [list], show };
}

function file(send) {
  const input = element("input", { type: "file", hidden: true });
  const bar = element("progress", { hidden: true });
  const pick = button("", "", () => input.click());
  input.onchange = async () => {
    const files = [...input.files];
    input.value = "";
    if (!files.length) return;
    bar.hidden = false;
    await send(files, (fraction) => (bar.value = fraction)).finally(() => (bar.hidden = true));
  };
  function show({ label, accept, multiple }) {
    Object.assign(input, { accept, multiple });
    pick.textContent = label;
  }
  return { below: [pick, input, bar], show, unlabelled: true };
}

// `set` takes a new value or, for a file control, the chosen files.
function control({ id, kind, label, help }, set) {
  const { beside = [], below = [], show, unlabelled } = { number, menu, text, switch: toggle, many, file }[kind](set);
  const name = element("span", { className: "qviz-label" });
  const note = element("small");
  const explanation = help ? [defined("?", label, help)] : [];
  const head = unlabelled ? [] : [element("label", {}, element("span", {}, name, ...explanation), ...beside)];
  const node = element("fieldset", { className: "qviz-control", title: help ?? "" }, ...head, ...below, note);
  node.dataset.control = id;
  return {
    node,
    show(spec, value) {
      setText(name, (node.ariaLabel = spec.label));
      setText(note, spec.note ?? "");
      note.className = spec.stale ? "qviz-stale" : "";
      node.hidden = Boolean(spec.hidden);
      show(spec, value);
    },
  };
}
