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
