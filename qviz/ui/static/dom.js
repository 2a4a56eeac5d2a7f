// Helpers for every widget. Text always enters the page as text, never as markup.

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  // Otherwise JupyterLab takes the arrow keys and Enter for its notebook.
  if (node.matches("input, select, button, summary")) node.dataset.lmSuppressShortcuts = true;
  return node;
}

function button(text, title, onclick) {
  return element("button", { type: "button", title, onclick }, text);
}

// Setting the same text again would drop the definitions in it, and the focus on them.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Returns a function that says whether its argument differs from the one that it got last.
function changeDetector() {
  let last;
  return (value) => {
    const before = last;
    last = JSON.stringify(value);
    return last !== before;
  };
}

// Returns a button that shows `figure` alone and large, beside the page's controls, and then goes back.
function presentButton(figure) {
  function present(on) {
    const page = figure.closest(".qviz-page");
    figure.classList.toggle("qviz-presented", on);
    // A :has() rule in place of this class would slow every redraw.
    for (let node = figure; node !== page; node = node.parentElement) node.classList.toggle("qviz-round-presented", on);
    page.classList.toggle("qviz-presenting", on);
    toggle.textContent = on ? "Back" : "Present";
    page.onfullscreenchange = () => document.fullscreenElement || present(false);
    // A browser may refuse the whole screen, and the page then fills its window.
    if (on) page.requestFullscreen?.().catch(() => {});
    else if (document.fullscreenElement) document.exitFullscreen();
  }
  const toggle = button("Present", "Show this alone, in large type", () => present(!figure.matches(".qviz-presented")));
  toggle.className = "qviz-present";
  return toggle;
}

// Controls keep their keys from JupyterLab, but saving and running the cell must work wherever the focus is.
function passNotebookKeys(event) {
  const cell = event.target.closest?.(".qviz, .qviz-plot")?.closest(".jp-Cell");
  const saves = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s";
  const runs = (event.shiftKey || event.ctrlKey || event.metaKey) && event.key === "Enter";
  if (!(cell && (saves || runs) && !("voila" in document.body.dataset))) return;
  event.preventDefault();
  event.stopPropagation();
  if (runs) cell.focus();
  // The notebook changes its mode after the focus has moved.
  setTimeout(() => cell.dispatchEvent(new KeyboardEvent("keydown", event)));
}
addEventListener("keydown", (window.qvizPassKeys ??= passNotebookKeys), true);

// Calls handlers[message.type] for each message from the kernel; returns a function that stops it.
function listen(model, handlers) {
  const receive = (message, buffers) => handlers[message.type]?.(message, buffers);
  model.on("msg:custom", receive);
  return () => model.off("msg:custom", receive);
}

// anywidget removes the listener with which ipywidgets keeps a view's classes up to date.
function followStatus(model, el) {
  const show = () => {
    for (const name of ["qviz-stale", "qviz-unfinished", "qviz-hidden"]) {
      el.classList.toggle(name, model.get("_dom_classes").includes(name));
    }
  };
  model.on("change:_dom_classes", show);
  show();
}

function download({ name }, buffers) {
  const href = URL.createObjectURL(new Blob(buffers));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
