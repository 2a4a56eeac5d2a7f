// Keeps a served page's settings in its address, and builds links that hide chosen controls.

function addressWith(entries) {
  const url = new URL(location);
  for (const [key, text] of Object.entries(entries)) url.searchParams.set(key, text);
  return url;
}

function sharing() {
  const text = element("input", { readOnly: true, ariaLabel: "Link", onfocus: () => text.select() });
  const list = element("div", { className: "qviz-many" });
  const node = element("details", { className: "qviz-share" },
    element("summary", {}, "Share a link"), text, element("small", {}, "Hide these controls in the link:"), list);
  const ticked = new Set();
  const hasChanged = changeDetector();
  let state, timer;

  function showLink() {
    const url = addressWith(state.link);
    const hidden = [url.searchParams.get("hide"), ...[...ticked].map((id) => `${state.link.page}.${id}`)];
    if (ticked.size) url.searchParams.set("hide", hidden.filter(Boolean).join());
    text.value = url;
    const offered = state.controls.filter(({ hidden }) => !hidden);
    if (!hasChanged(offered.map(({ id }) => id))) return;
    list.replaceChildren(...offered.map(({ id, label }) =>
      element("label", {}, element("input", { type: "checkbox", value: id, checked: ticked.has(id) }), label)));
  }

  list.onchange = ({ target }) => {
    if (target.checked) ticked.add(target.value);
    else ticked.delete(target.value);
    showLink();
  };
  node.ontoggle = showLink;

  function show(newState) {
    state = newState;
    node.hidden = !state.link;
    if (!state.link) return;
    if (node.open) showLink();
    // Browsers limit how often the address may change. A hidden page does not claim it.
    const { page, ...settings } = state.link;
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(null, "", addressWith(node.offsetParent ? state.link : settings)), 300);
  }
  return { node, show };
}
