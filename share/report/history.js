// The history: charts over one axis of time, and the functions of a range that is chosen on them.
const runHistory = data.history;
const intervalStart = index => index ? runHistory.ends[index - 1] : 0;
const intervalSeconds = index => runHistory.ends[index] - intervalStart(index);
const perSecond = values => values.map((value, index) => value / intervalSeconds(index));
const intervalAt = seconds => Math.min(countUpTo(runHistory.ends, seconds), runHistory.ends.length - 1);
const rankRowName = ({first, last}) => first === last ? `rank ${first}` : `ranks ${first}–${last}`;
const knownPhases = () => Object.entries({set_up: "Set-up", steady: "Steady state", end: "End"})
  .flatMap(([key, title]) => data.figures.phases?.[key] ? [{title, ...data.figures.phases[key]}] : []);

/** An interval that the range cuts counts in proportion. */
const sumBetween = (values, from, to) => values.reduce((sum, value, index) =>
  sum + value * Math.max(0, Math.min(to, runHistory.ends[index]) - Math.max(from, intervalStart(index))) / intervalSeconds(index), 0);

/** Each has `layers` that are stacked, of {word, share, values}. A layer without a share has the accent's colour. */
function historyPanels(focus) {
  const [sent, , read, written] = runHistory.bytes.map(perSecond), rate = value => `${formats.bytes(value)}/s`;
  const threadCount = value => `${formats.number(value)} threads`;
  return [
    {title: "Threads at each kind of time", height: 110, format: threadCount,
      layers: runHistory.shares.map((seconds, share) => ({word: data.shares[share].word, share, values: perSecond(seconds)}))},
    {title: focus && `Threads in ${focus.name}`, format: threadCount, layers: focus ? [{share: focus.share, values: perSecond(focus.seconds)}] : []},
    {title: "Length of a step", format: formats.seconds, layers: [{values: runHistory.steps.map(value => value ?? 0)}]},
    {title: "Memory", format: formats.bytes, layers: [{values: runHistory.memory}]},
    {title: "Sent by MPI", format: rate, layers: [{share: shareIndex.mpi, values: sent}]},
    {title: "Read and written", format: rate, layers: [{word: "read", values: read}, {word: "written", share: shareIndex.io, values: written}]},
  ].map(panel => ({height: 44, ...panel, layers: panel.layers.filter(layer => largest(layer.values) > 0)})).filter(panel => panel.layers.length);
}

function describeInterval(panels, {index, row}) {
  const rank = runHistory.ranks[row], percent = rank?.percents[index];
  return [`${formats.seconds(intervalStart(index))} to ${formats.seconds(runHistory.ends[index])}`,
    ...panels.flatMap(({title, format, layers}) => layers.filter(({values}) => values[index] > largest(values) / 1e4)
      .map(({word, values}) => `${word ?? title}: ${format(values[index])}`)),
    ...percent >= 0 ? [`${rankRowName(rank)}: ${rank.first === rank.last ? "" : "at most "}${percent}% outside MPI`] : []].join("\n");
}

/** `range` has `from` and `to` in seconds, and `choose(from, to)`. */
function historyChart(panels, range) {
  const TITLE = 20, AXIS = 22, {ends, ranks} = runHistory, whole = ends.at(-1);
  const rowHeight = clamp(Math.floor(128 / ranks.length), 1, 16);
  const ranksTop = panels.reduce((sum, panel) => sum + TITLE + panel.height, 0) + (ranks.length ? TITLE : 0);
  const bottom = ranksTop + ranks.length * rowHeight;
  let width, anchor = null, current = null;
  const x = seconds => seconds / whole * width, span = index => [x(intervalStart(index)), x(intervalSeconds(index))];
  const paintInterval = (context, colour, index, y, height) => {
    const left = Math.round(span(index)[0]);
    paint(context, colour, left, y, Math.round(x(ends[index])) - left, height);
  };

  function fadeOutside(context, top, height) {
    context.globalAlpha = 0.65;
    paint(context, palette.card, 0, top, x(range.from), height);
    paint(context, palette.card, x(range.to), top, width - x(range.to), height);
    context.globalAlpha = 1;
  }

  function drawPanel(context, {title, height, format, layers}, top) {
    const totals = ends.map((_, index) => layers.reduce((sum, {values}) => sum + values[index], 0)), most = largest(totals);
    write(context, palette.text, title, 0, top + TITLE / 2);
    write(context, palette.faint, `up to ${format(most)}`, width, top + TITLE / 2, "right");
    ends.forEach((_, index) => {
      let y = top + TITLE + height;
      for (const {share, values} of layers) {
        const tall = values[index] / most * height;
        paintInterval(context, palette.shares[share] ?? palette.accent, index, y -= tall, tall);
      }
    });
    fadeOutside(context, top + TITLE, height);
    paint(context, palette.line, 0, top + TITLE + height, width, 1);
    return top + TITLE + height;
  }

  function drawRanks(context) {
    const [waiting, working] = [shareIndex.mpi, shareIndex.computation].map(share => channels(palette.shares[share]));
    write(context, palette.text, `Work or MPI on ${rankRowName({first: ranks[0].first, last: ranks.at(-1).last})}, from the top`, 0, ranksTop - TITLE / 2);
    ranks.forEach(({percents}, row) => percents.forEach((percent, index) => percent >= 0 && paintInterval(context,
      `rgb(${waiting.map((value, at) => value + (working[at] - value) * percent / 100)})`, index, ranksTop + row * rowHeight, rowHeight)));
    fadeOutside(context, ranksTop, bottom - ranksTop);
  }

  const canvas = chart({
    id: "intervals",
    label: "The run over time; ← and → read the intervals, ↑ and ↓ the ranks; [ and ] set the range's ends, and Escape clears it",
    height: () => bottom + AXIS,
    draw(context, wide) {
      width = wide;
      panels.reduce((top, panel) => drawPanel(context, panel, top), 0);
      if (ranks.length) drawRanks(context);
      for (let step = roundStep(whole * 80 / width), tick = 0; x(tick * step) < width - 40; tick++)
        write(context, palette.faint, formats.seconds(tick * step), x(tick * step), bottom + AXIS / 2 + 2, tick ? "center" : "left");
    },
    items: {
      at: (left, top) => ({index: intervalAt(left / width * whole), row: top >= ranksTop && top < bottom ? Math.floor((top - ranksTop) / rowHeight) : -1}),
      step(item, key) {
        const down = {ArrowDown: 1, ArrowUp: -1}[key], index = down ? item?.index ?? 0 : stepAlong(item?.index, key, ends.length);
        return index === undefined ? undefined : current = {index, row: clamp((item?.row ?? -1) + (down ?? 0), -1, ranks.length - 1)};
      },
      box: ({index, row}) => [span(index)[0], row < 0 ? 0 : ranksTop + row * rowHeight, span(index)[1], row < 0 ? bottom : rowHeight],
      describe: item => describeInterval(panels, item),
    },
  });
  const indexOf = event => intervalAt(Math.max(0, event.offsetX) / width * whole);
  const chooseIntervals = (...indices) => range.choose(intervalStart(Math.min(...indices)), ends[Math.max(...indices)]);
  canvas.addEventListener("pointerdown", event => {
    if (event.button) return;
    current = {index: anchor = indexOf(event)};
    canvas.setPointerCapture(event.pointerId);
    chooseIntervals(anchor);
  });
  canvas.addEventListener("pointermove", event => anchor !== null && chooseIntervals(anchor, indexOf(event)));
  canvas.addEventListener("lostpointercapture", () => anchor = null);
  canvas.addEventListener("keydown", ({key}) => {
    if (key === "Escape") range.choose(0, whole);
    else if (current && key === "[") range.choose(intervalStart(current.index), Math.max(range.to, ends[current.index]));
    else if (current && key === "]") range.choose(Math.min(range.from, intervalStart(current.index)), ends[current.index]);
  });
  return canvas;
}

function functionsBetween(from, to) {
  const total = sumBetween(runHistory.functionTotal, from, to);
  const rows = runHistory.functions.map(({name, seconds}) => ({name, seconds: sumBetween(seconds, from, to)}))
    .filter(({seconds}) => seconds > 0).sort((first, second) => second.seconds - first.seconds)
    .map(({name, seconds}) => ({cells: [seconds, 100 * seconds / total, name], subject: {name},
      links: [{text: "Chart", href: addressOf("history", [], {from, to, function: name})}]}));
  const columns = [{key: "self_seconds", title: "Self", type: "seconds", isEstimate: true},
    {key: "percent", title: "Share", shownTitle: "Of range", type: "percent", isEstimate: true}, {key: "function", title: "Function", type: "text"}];
  return [element("h2", {}, `Functions from ${formats.seconds(from)} to ${formats.seconds(to)}`), ...tableView("history", columns, rows, 15),
    note(`Shares are of the ${formats.seconds(total)} that all threads spend in any function then.`)];
}

function historyPart() {
  if (runHistory.missing) return [card("Not recorded", element("p", {}, runHistory.missing))];
  const whole = runHistory.ends.at(-1), from = kept("from", 0), to = kept("to", whole), functions = element("section.card", {id: "history-functions"});
  const range = {
    get from() { return from.value < Math.min(to.value, whole) ? Math.max(0, from.value) : 0; },
    get to() { return to.value > Math.max(0, from.value) ? Math.min(to.value, whole) : whole; },
    choose(start, end) {
      from.value = start;
      to.value = Math.min(end, whole);
      canvas.redraw();
      fill(functions, functionsBetween(range.from, range.to));
    },
  };
  const panels = historyPanels(runHistory.functions.find(({name}) => name === address.state.get("function"))), canvas = historyChart(panels, range);
  const phases = knownPhases().map(phase => button(phase.title, () => range.choose(phase.start_seconds, phase.end_seconds)));
  fill(functions, functionsBetween(range.from, range.to));
  return [element("div.columns", {}, card(null, tools("History", button("Whole run", () => range.choose(0, whole)), ...phases), canvas,
    legend(panels[0]?.layers.map(({share}) => share) ?? []), note(`Drag to choose a range. ${runHistory.note}`)), functions)];
}
