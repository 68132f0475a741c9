// The selected call path, and its time on each rank and thread.
function decodeSpread([min, mean, max, least, most, text]) {
  const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const values = Array.from({length: text.length / 2}, (_, index) =>
    min + (max - min) * (64 * digits.indexOf(text[2 * index]) + digits.indexOf(text[2 * index + 1])) / (64 * 64 - 1));
  return {min, mean, max, least, most, values};
}

/** Axes for one bar a thread, or a group of threads. Gives the plot's box and the height of a value. */
function drawThreadAxes(context, width, height, max) {
  const plot = {left: 62, width: width - 64, top: 10, bottom: height - 22};
  plot.y = value => plot.bottom - (plot.bottom - plot.top) * Math.max(0, value) / (max || 1);
  for (let step = roundStep((max || 1) / 6), value = 0; value <= max; value += step) {
    paint(context, palette.line, plot.left, Math.round(plot.y(value)), plot.width, 1);
    write(context, palette.faint, formats.seconds(value), plot.left - 6, plot.y(value), "right");
  }
  const {ranks} = data.figures.job, isByThread = ranks === 1;
  const every = Math.max(1, roundStep((isByThread ? threads.length : ranks) * 44 / plot.width));
  threads.forEach(({rank, thread}, index) => {
    const number = isByThread ? thread : rank;
    if (number % every || (thread && !isByThread)) return;
    let end = index + 1;
    while (!isByThread && threads[end]?.rank === rank) end++;
    write(context, palette.faint, number, plot.left + plot.width * (index + end) / 2 / threads.length, height - 9, "center");
  });
  write(context, palette.faint, isByThread ? "thread" : "rank", plot.left - 14, height - 9, "right");
  return plot;
}

/** Where bar `index` of `count` lies: threads of one rank stand closer together. */
function barSpan(plot, index, count) {
  const step = plot.width / count, gap = step > 4 ? Math.min(step / 8, 6) : 0;
  const isLast = hasThreads && count === threads.length && threads[index + 1]?.thread === 0;
  return [plot.left + index * step + gap / 2, Math.max(1, step - gap * (isLast ? 3 : 1))];
}

function visitsText({visits, isThrottled, isEstimated, secondsEach, total}) {
  if (isThrottled) return `at least ${formats.count(visits)}; throttled`;
  if (isEstimated) return "not known; found by samples";
  return formats.count(visits) + (visits ? `, of ${formats.seconds(secondsEach)} each` : "") +
    (visits && total > 1.01 * visits * secondsEach ? "; the total also has the threads that it forks" : "");
}

function pathFacts(node) {
  const lines = hotLinesOf(node.functionName).slice(0, 3), related = findingsAbout({name: node.functionName}, node);
  return factList([["Called from", node.parent && pathText(node.parent, 5)], ["Full name", node.wholeName], ["Source", node.source],
    ["Visits", visitsText(node)],
    ...["In the kernel", "Blocked", "Preempted"].map((part, index) => [part,
      node.accounts?.[index] > node.self / 100 && `~${formats.seconds(node.accounts[index])} of its self time`]),
    ["Hot lines", lines.length > 0 && lines.map(({name, source}) => link(hotLinesAddress([name], source), source))],
    ["Findings", related.length > 0 && related.map(finding => link(finding.address, finding.title))]]);
}

function spreadPanel() {
  let node, spread, plot;
  const title = element("h3", {id: "selected"}), about = element("div"), summary = element("div", {id: "spread"});
  const canvas = chart({
    id: "bars",
    label: "The selected path's time on each rank and thread; ← and → read the bars",
    height: () => 210,
    draw(context, width, height) {
      if (!spread) return;
      plot = drawThreadAxes(context, width, height, spread.max);
      spread.values.forEach((value, index) => {
        const [x, wide] = barSpan(plot, index, spread.values.length);
        paint(context, palette.shares[node.share], x, plot.y(value), wide, plot.bottom - plot.y(value));
      });
      for (let x = plot.left; x < width; x += 8) paint(context, palette.text, x, Math.round(plot.y(spread.mean)), 4, 1);
    },
    items: barItems(() => plot, () => spread.values.length, index => {
      const [first, end] = [index, index + 1].map(bin => Math.floor(bin * threads.length / spread.values.length));
      const time = formats.seconds(spread.values[index]);
      return end - first > 1 ? `${placeName(threads[first])} to ${placeName(threads[end - 1])}: at most ${time}`
        : `${placeName(threads[first])}: ${time}`;
    }),
  });
  const mode = choice("spread", ["Total", "Self"], () => show(node));

  function show(selected) {
    node = selected;
    spread = decodeSpread(mode.chosen ? node.selfSpread : node.totalSpread);
    title.textContent = node.name;
    fill(about, pathFacts(node));
    const at = (value, index) => `${formats.seconds(value)} on ${placeName(threads[index])}`;
    fill(summary, factList([["Most", at(spread.max, spread.most)], ["Mean", `${formats.seconds(spread.mean)} (dashed)`],
      ["Least", at(spread.min, spread.least)]]),
    note(spread.values.length < threads.length && "Each bar is the largest of a group of neighbours."));
    canvas.redraw();
  }

  return {show, view: card(null, title, about,
    threads.length > 1 && [tools(hasThreads ? "Spread over ranks and threads" : "Spread over ranks", mode.buttons), canvas, summary])};
}
