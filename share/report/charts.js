// Each thread's time by kind, and the communication matrix.
function sharesChart() {
  const rows = records(findTable("threads", "threads")).map(row => data.shares.map(({key}) => row[`${key}_seconds`] ?? 0));
  const shares = data.shares.map((_, share) => share).filter(share => rows.some(row => row[share] > 0));
  let plot;
  const canvas = chart({
    label: "Each thread's time by kind; the tables below have the figures",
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
    describe(x) {
      const index = Math.floor((x - plot.left) / plot.width * threads.length);
      return rows[index] && [placeName(threads[index]),
        ...shares.map(share => `${formats.seconds(rows[index][share])} ${data.shares[share].word}`)].join("\n");
    },
  });
  return card(hasThreads ? "Time of each thread" : "Time of each rank", canvas, legend(shares),
    note(rows.length < threads.length && `The first ${counted(rows.length, "thread")} are drawn; --ranks chooses others.`));
}

function ranksPart() {
  const tables = element("div.stack");
  return {content: [sharesChart(), tables], open([rank]) {
    const isMarked = row => String(row[0]) === rank;
    const views = hasThreads ? ["ranks", "threads"] : ["ranks"];
    fill(tables, views.flatMap(view => data.views[view].tables).map(table => tableCard(table, 16, isMarked)));
  }};
}

function matrixCard() {
  const {ranks, block, cells} = data.matrix, side = Math.ceil(ranks / block), MARGIN = 52;
  const byPlace = new Map(cells.map(cell => [cell[0] * side + cell[1], cell]));
  const measures = [{title: "Bytes", column: 3, format: formats.bytes}, {title: "Messages", column: 2, format: formats.count}];
  let measure = measures[0], size;
  const blend = share => {
    const [from, to] = [palette.selected, palette.accent].map(channels);
    return `rgb(${from.map((value, index) => value + (to[index] - value) * share)})`;
  };
  const canvas = chart({
    label: "Communication matrix; the table of traffic has the figures",
    height: width => width + 26,
    draw(context, width) {
      size = (width - MARGIN) / side;
      const most = largest(cells.map(cell => cell[measure.column])), gap = size > 6 ? 1 : 0;
      for (const cell of cells)
        paint(context, blend(Math.sqrt(cell[measure.column] / (most || 1))), MARGIN + cell[1] * size, MARGIN - 12 + cell[0] * size, size - gap, size - gap);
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
    describe(x, y) {
      const cell = x > MARGIN && byPlace.get(Math.floor((y - MARGIN + 12) / size) * side + Math.floor((x - MARGIN) / size));
      const name = index => block > 1 ? `ranks ${index * block}–${Math.min(ranks, (index + 1) * block) - 1}` : `rank ${index}`;
      return cell && `${name(cell[0])} → ${name(cell[1])}\n${formats.bytes(cell[3])} in ${counted(cell[2], "message")}`;
    },
  });
  canvas.id = "matrix";
  return card(null, tools("Communication matrix", choice(measures.map(each => each.title), 0, index => {
    measure = measures[index];
    canvas.redraw();
  })), element("div.matrix", {}, canvas), note(block > 1 && `A cell stands for ${block} × ${block} ranks.`));
}

function mpiPart() {
  if (!data.matrix.cells.length) return {content: viewCards("mpi", 15)};
  const [calls, sites, sizes, traffic] = data.views.mpi.tables.map(table => tableCard(table, 8));
  return {content: [calls, element("div.columns", {}, element("div.stack", {}, sites, sizes), element("div.stack", {}, matrixCard(), traffic))]};
}
