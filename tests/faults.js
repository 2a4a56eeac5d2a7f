// Returns what is clipped, overlapping, blank or unlabelled in the qviz widgets on show.
() => {
  const faults = [];
  const box = (node) => node.getBoundingClientRect();
  const shown = (node) => node.checkVisibility({ visibilityProperty: true }) && box(node).width > 0;
  const all = (selector, root = document) => [...root.querySelectorAll(selector)].filter(shown);
  const name = (node) => `“${(node.textContent.trim() || node.ariaLabel || node.className).slice(0, 40)}”`;
  const beyond = (a, b) => Math.max(b.left - a.left, a.right - b.right, b.top - a.top, a.bottom - b.bottom);

  // The corners of a text's ink, which may be turned. Its box has room above and below the letters.
  function corners(text) {
    const { x, y, width, height } = text.getBBox();
    const spare = 0.18 * parseFloat(getComputedStyle(text).fontSize);
    const [top, bottom] = [y + spare, y + height - spare];
    const points = [[x, top], [x + width, top], [x + width, bottom], [x, bottom]];
    return points.map((point) => new DOMPoint(...point).matrixTransform(text.getScreenCTM()));
  }

  function overlap(a, b) {
    const apart = (shape) => [0, 1].some((n) => {
      const along = ({ x, y }) => x * (shape[n + 1].x - shape[n].x) + y * (shape[n + 1].y - shape[n].y);
      return Math.max(...a.map(along)) <= Math.min(...b.map(along)) || Math.max(...b.map(along)) <= Math.min(...a.map(along));
    });
    return !apart(a) && !apart(b);
  }

  for (const plot of all(".qviz-plot:has(.qviz-graph)")) {
    const [graph, title] = [plot.querySelector(".qviz-graph"), plot.querySelector("h3").textContent];
    const fault = (what) => faults.push(`${title}: ${what}`);
    if (!graph.data?.length) {
      if (!plot.querySelector("figcaption").textContent) fault("blank plot");
      continue;
    }
    if (!title || !plot.querySelector("figcaption").textContent) fault("no title or no caption");
    const texts = all("svg text", graph).filter((text) => text.textContent.trim() && !text.closest(".hoverlayer"));
    const shapes = texts.map(corners);
    texts.forEach((text, n) => {
      const { left, right, top, bottom } = box(graph);
      const outside = shapes[n].some(({ x, y }) => x < left - 1 || x > right + 1 || y < top - 1 || y > bottom + 1);
      if (outside) fault(`${name(text)} is clipped`);
      texts.slice(0, n).forEach((other, m) => overlap(shapes[n], shapes[m]) && fault(`${name(text)} overlaps ${name(other)}`));
    });
    if (all(".legend .scrollbar", graph).length) fault("the legend scrolls");
    const { _size: area, ...layout } = graph._fullLayout;
    const covers = (legend) => box(legend).bottom > box(graph).top + area.t + 3;
    if (layout.legend?.orientation === "h" && all(".legend", graph).some(covers)) fault("the legend covers the data");
    if (Math.min(area.w, area.h) < 90) fault("the labels leave no room for the data");
    for (const [key, axis] of Object.entries(layout).filter(([key]) => /^[xy]axis\d*$/.test(key))) {
      const numbered = axis.visible && axis.showticklabels && axis.type !== "category" && axis.tickmode !== "array";
      if (numbered && !graph.layout[key]?.title?.text) fault(`${key} has no title`);
    }
  }

  for (const canvas of all(".qviz-canvas canvas")) {
    const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
    if (new Set(pixels.filter((_, n) => n % 97 === 0)).size < 5) faults.push("blank canvas");
  }

  const ruler = document.createElement("canvas").getContext("2d");
  for (const root of all(".qviz:not(.qviz *)")) {
    const edges = { left: box(root).left, right: Math.min(box(root).right, innerWidth), top: -Infinity, bottom: Infinity };
    for (const node of all("*:not(.qviz-graph *, .qviz-preview details *)", root)) {
      const style = getComputedStyle(node);
      const wide = node.scrollWidth > node.clientWidth + 1 && style.overflowX !== "visible" && !node.readOnly;
      const cut = wide || (node.scrollHeight > node.clientHeight + 2 && node.matches("figcaption, .qviz-text"));
      if (cut || beyond(box(node), edges) > 3) faults.push(`${name(node)} is clipped`);
      if (node.matches("select")) {
        const text = node.selectedOptions[0]?.text ?? "";
        ruler.font = style.font;
        if (ruler.measureText(text).width > node.clientWidth - 34 && !node.closest(".qviz-bar")) faults.push(`“${text}” is clipped in its menu`);
      }
      const labelled = node.ariaLabel || node.title || node.labels?.length || (node.matches("button") && node.textContent);
      if (node.matches("button, input, select") && !labelled) faults.push(`${node.outerHTML.slice(0, 60)} has no label`);
    }
    let blocks = all(".qviz-plot, .qviz-text:not(.qviz-error), .jupyter-button, .qviz-canvas-stage, .qviz-canvas-classes, .qviz-side", root);
    // On a narrow screen the panel is a sheet over the foot of the page.
    blocks = blocks.filter((node) => !(node.matches(".qviz-side") && getComputedStyle(node).bottom === "0px"));
    blocks.forEach((node, n) => blocks.slice(0, n).forEach((other) => {
      const [a, b] = [box(node), box(other)];
      const shared = Math.min(a.right - b.left, b.right - a.left, a.bottom - b.top, b.bottom - a.top);
      if (shared > 2 && !other.contains(node)) faults.push(`${name(node)} overlaps ${name(other)}`);
    }));
  }
  return [...new Set(faults)];
}
