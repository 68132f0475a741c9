// The flame graph: callers above their callees, each as wide as its total time.
function flameGraph(state, select) {
  const zoomed = kept("zoom", -1);
  let boxes = new Map(), rows = [], rowHeight;

  function layOut(width) {
    const top = nodes[zoomed.value], scale = width / ((top ? top.total : allSeconds) || 1);
    const within = (siblings, x) => siblings.map(node => {
      const box = {node, x, width: node.total * scale};
      x += Math.max(0, box.width);
      return box;
    }).filter(box => box.width >= 0.5);
    rows = top?.parent ? [[{node: top.parent, x: 0, width, isAbove: true}]] : [];
    for (let row = within(top ? [top] : roots, 0); row.length; row = row.flatMap(box => within(box.node.children, box.x))) rows.push(row);
    boxes = new Map(rows.flatMap((row, depth) => row.map(box => [box.node, Object.assign(box, {depth})])));
    rowHeight = stackedHeight(rows.length, 22);
  }

  const nodeAt = (x, y) => rows[Math.floor(y / rowHeight)]?.find(box => x >= box.x && x < box.x + box.width)?.node;

  function step(node, key) {
    const box = boxes.get(node);
    if (key === "Escape") zoom(null);
    else if (key === "Enter" && box) {
      select(node);
      zoom(node);
    } else if (!/^(Arrow|Home|End|Page)/.test(key)) return undefined;
    else if (!box) return boxes.has(state.selected) ? state.selected : rows[0]?.[0].node;
    else if (key === "ArrowUp") return boxes.has(node.parent) ? node.parent : node;
    else if (key === "ArrowDown") return node.children.find(child => boxes.has(child)) ?? node;
    else return rows[box.depth][stepAlong(rows[box.depth].indexOf(box), key, rows[box.depth].length)].node;
    return boxes.has(node) ? node : null;
  }

  const canvas = chart({
    id: "flame",
    label: "Flame graph; the arrow keys read the boxes, Enter selects and zooms, and Escape shows all",
    height(width) {
      layOut(width);
      return rowHeight * Math.max(1, rows.length);
    },
    draw(context) {
      for (const {node, x, depth, width, isAbove} of boxes.values()) {
        const colour = state.matches.has(node) ? palette.match : `rgb(${shade(node.share, node.functionId)})`;
        paint(context, colour, x, depth * rowHeight, width > 3 ? width - 1 : width, rowHeight * 0.95);
        if (rowHeight >= 12) writeInside(context, isAbove ? `↑ ${pathText(node, 8)}` : node.name, x, (depth + 0.5) * rowHeight, width);
      }
      const box = boxes.get(state.selected);
      context.strokeStyle = palette.text;
      context.lineWidth = 2;
      if (box) context.strokeRect(box.x + 1, box.depth * rowHeight + 1, Math.max(1, box.width - 3), rowHeight - 3);
    },
    items: {
      at: nodeAt,
      step,
      box: node => [boxes.get(node).x, boxes.get(node).depth * rowHeight, boxes.get(node).width, rowHeight],
      describe(node) {
        const time = (seconds, word, share) => `${formats.seconds(seconds)} ${word} (${share || "not counted"})`;
        return `${node.name}\n${time(node.total, "total", totalShare(node))}, ${time(node.self, "self", selfShare(node))}\n` +
          "A double click or Enter zooms";
      },
    },
  });

  function zoom(node) {
    zoomed.value = node?.id ?? -1;
    canvas.redraw();
  }

  /** Zooms out if the selected path is out of sight. */
  function follow() {
    let above = state.selected;
    while (above && above.id !== zoomed.value) above = above.parent;
    zoom(above);
  }

  canvas.addEventListener("click", event => {
    const node = nodeAt(event.offsetX, event.offsetY);
    if (boxes.get(node)?.isAbove) zoom(node);
    if (node) select(node);
  });
  canvas.addEventListener("dblclick", () => zoom(state.selected));
  return {view: canvas, zoom, follow,
    buttons: [button("Zoom to selection", () => zoom(state.selected)), button("Show all", () => zoom(null))]};
}
