// The flame graph: callers above their callees, each as wide as its total time.
function flameGraph(state, select) {
  const ROW = 22, MOST_ROWS = 200;
  let top = null, boxes = [];

  function layOut(width) {
    boxes = [];
    const scale = width / ((top ? top.total : allSeconds) || 1), pending = [];
    const place = (siblings, x, row) => {
      for (const node of siblings) {
        if (node.total * scale >= 0.5 && row < MOST_ROWS) pending.push({node, x, row, width: node.total * scale});
        x += Math.max(0, node.total) * scale;
      }
    };
    if (top?.parent) boxes.push({node: top.parent, x: 0, row: 0, width, isAbove: true});
    place(top ? [top] : roots, 0, boxes.length);
    for (let box; (box = pending.pop());) {
      boxes.push(box);
      place(box.node.children, box.x, box.row + 1);
    }
  }

  const boxAt = (x, y) => boxes.find(box => box.row === Math.floor(y / ROW) && x >= box.x && x < box.x + box.width);
  const canvas = chart({
    label: "Flame graph of the call tree below",
    height(width) {
      layOut(width);
      return ROW * (largest(boxes.map(box => box.row)) + 1);
    },
    draw(context) {
      for (const {node, x, row, width, isAbove} of boxes) {
        const colour = state.matches.has(node) ? palette.match : `rgb(${shade(node.share, node.functionId)})`;
        paint(context, colour, x, row * ROW, width > 3 ? width - 1 : width, ROW - 1);
        writeInside(context, isAbove ? `↑ ${pathText(node, 8)}` : node.name, x, (row + 0.5) * ROW, width);
      }
      const box = boxes.find(each => each.node === state.selected);
      context.strokeStyle = palette.text;
      context.lineWidth = 2;
      if (box) context.strokeRect(box.x + 1, box.row * ROW + 1, Math.max(1, box.width - 3), ROW - 3);
    },
    describe(x, y) {
      const node = boxAt(x, y)?.node;
      return node && `${node.name}\n${formats.seconds(node.total)} total (${formats.percent(100 * node.total / allSeconds)}), ` +
        `${formats.seconds(node.self)} self\nA double click zooms`;
    },
  });

  function zoom(node) {
    top = node;
    canvas.redraw();
  }

  /** Zooms out until the selected path is in sight. */
  function follow() {
    let above = state.selected;
    while (above && above !== top) above = above.parent;
    zoom(above ? top : null);
  }

  canvas.id = "flame";
  canvas.addEventListener("click", event => {
    const box = boxAt(event.offsetX, event.offsetY);
    if (box?.isAbove) zoom(box.node);
    if (box) select(box.node);
  });
  canvas.addEventListener("dblclick", () => zoom(state.selected));
  return {view: element("div.flame", {}, canvas), zoom, follow,
    buttons: [button("Zoom to selection", () => zoom(state.selected)), button("Show all", () => zoom(null))]};
}
