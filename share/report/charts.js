// Each thread's time by kind, and the communication matrix.
function sharesChart() {
  const rows = records(findTable("threads", "threads")).map(row => data.shares.map(({key}) => row[`${key}_seconds`] ?? 0));
  const shares = data.shares.map((_, share) => share).filter(share => rows.some(row => row[share] > 0));
  let plot;
  const canvas = chart({
    id: "bars",
    label: "Each thread's time by kind; ← and → read the bars",
    height: () => 260,
    draw(context, width, height) {
      plot = drawThreadAxes(context, width, height, largest(rows.map(row => row.reduce((sum, value) => sum + value))));
      rows.forEach((row, index) => {
        const [x, wide] = barSpan(plot, index, threads.length);
        let below = 0;
        for (const share of shares) {
          paint(context, palette.shares[share], x, plot.y(below + row[share]), wide, plot.y(below) - plot.y(below + row[share]));
          below += row[share];
        }
      });
    },
    items: barItems(() => plot, () => threads.length, index => [placeName(threads[index]),
      ...rows[index] ? shares.map(share => `${formats.seconds(rows[index][share])} ${data.shares[share].word}`) : []].join("\n")),
  });
  return card(hasThreads ? "Time of each thread" : "Time of each rank", canvas, legend(shares),
    note(rows.length < threads.length && `The first ${counted(rows.length, "thread")} are drawn; --ranks chooses others.`));
}

function ranksPart() {
  const isMarked = row => String(row.cells[0]) === address.path[0];
  return [sharesChart(), ...(hasThreads ? ["ranks", "threads"] : ["ranks"])
    .flatMap(view => data.views[view].tables.map(table => tableCard(view, table, 16, isMarked)))];
}

/** Of `cells`, which go by sender and then by receiver: ← and → lead along them, and ↑ and ↓ to the next sender. */
function stepInMatrix(cells, cell, key) {
  if (!cell || (key !== "ArrowUp" && key !== "ArrowDown")) return cells[stepAlong(cell && cells.indexOf(cell), key, cells.length)];
  const next = key === "ArrowDown" ? cells.find(each => each[0] > cell[0]) : cells.findLast(each => each[0] < cell[0]);
  const distance = each => Math.abs(each[1] - cell[1]);
  return next ? cells.filter(each => each[0] === next[0]).sort((first, second) => distance(first) - distance(second))[0] : cell;
}

function matrixCard() {
  const {ranks, block, cells} = data.matrix, side = Math.ceil(ranks / block), MARGIN = 52;
  const measures = [{title: "Bytes", column: 3, format: formats.bytes}, {title: "Messages", column: 2, format: formats.count}];
  const shown = choice("matrix", measures.map(each => each.title), () => canvas.redraw());
  let size;
  const box = ([from, to]) => [MARGIN + to * size, MARGIN - 12 + from * size, size, size];
  const blend = share => {
    const [from, to] = [palette.selected, palette.accent].map(channels);
    return `rgb(${from.map((value, index) => value + (to[index] - value) * share)})`;
  };
  const canvas = chart({
    id: "matrix",
    label: "Communication matrix; the arrow keys read the cells",
    height: width => width + 26,
    draw(context, width) {
      size = (width - MARGIN) / side;
      const measure = measures[shown.chosen], most = largest(cells.map(cell => cell[measure.column])), gap = size > 6 ? 1 : 0;
      for (const cell of cells)
        paint(context, blend(Math.sqrt(cell[measure.column] / (most || 1))), ...box(cell).slice(0, 2), size - gap, size - gap);
      context.strokeStyle = palette.line;
      context.strokeRect(MARGIN - 0.5, MARGIN - 12.5, width - MARGIN, width - MARGIN);
      for (let index = 0; index < side; index += Math.max(1, roundStep(36 / size))) {
        write(context, palette.faint, index * block, MARGIN + (index + 0.5) * size, MARGIN - 22, "center");
        write(context, palette.faint, index * block, MARGIN - 6, MARGIN - 12 + (index + 0.5) * size, "right");
      }
      write(context, palette.text, "to rank", (MARGIN + width) / 2, 9, "center");
      write(context, palette.text, "from", MARGIN - 6, MARGIN - 22, "right");
      for (let x = 0; x < 160; x++) paint(context, blend(Math.sqrt(x / 160)), MARGIN + x, width + 4, 2, 12);
      write(context, palette.faint, "0", MARGIN - 6, width + 10, "right");
      write(context, palette.faint, measure.format(most), MARGIN + 168, width + 10);
    },
    items: {
      at: (x, y) => cells.find(([from, to]) => from === Math.floor((y - MARGIN + 12) / size) && to === Math.floor((x - MARGIN) / size)),
      step: (cell, key) => stepInMatrix(cells, cell, key),
      box,
      describe([from, to, messages, bytes]) {
        const name = index => block > 1 ? `ranks ${index * block}–${Math.min(ranks, (index + 1) * block) - 1}` : `rank ${index}`;
        return `${name(from)} → ${name(to)}\n${formats.bytes(bytes)} in ${counted(messages, "message")}`;
      },
    },
  });
  return card(null, tools("Communication matrix", shown.buttons), element("div.matrix", {}, canvas),
    note(block > 1 && `A cell stands for ${block} × ${block} ranks.`));
}

function mpiPart() {
  if (!data.matrix.cells.length) return viewCards("mpi", 15);
  const [calls, sites, sizes, traffic] = data.views.mpi.tables.map(table => tableCard("mpi", table, 8));
  return [calls, element("div.columns", {}, element("div.stack", {}, sites, sizes), element("div.stack", {}, matrixCard(), traffic))];
}
