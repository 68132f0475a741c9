// The timeline: a row for each thread and each stream of a device, and the call stack of the chosen one. Both zoom and move together.
// The address keeps "from" and "to" in seconds, the chosen "row", and the layers to "hide".

/** The range in sight, the chosen row and the geometry. `redraw` is called when one of the first two has changed. */
function timelineView(timeline, redraw) {
  const {rows} = timeline, whole = timeline.to - timeline.from, rowHeight = clamp(Math.floor(400 / rows.length), 2, 40);
  const from = kept("from", timeline.from / 1e9), to = kept("to", timeline.to / 1e9), row = kept("row", 0);
  const view = {redraw, top: 24, rowHeight, width: 1, gap: rowHeight > 12 ? 4 : rowHeight > 4 ? 1 : 0,
    left: data.figures.job.devices ? 144 : hasThreads && data.figures.job.ranks > 1 ? 128 : 76,
    x: time => view.left + (time - view.from) / (view.to - view.from) * view.width,
    y: number => view.top + number * rowHeight + (rowHeight - view.gap) / 2,
    time: x => view.from + (x - view.left) / view.width * (view.to - view.from),
    move: share => view.show(view.from + share * (view.to - view.from), view.to - view.from),
    zoom: (factor, around) => view.show(around - (around - view.from) * factor, (view.to - view.from) * factor),
    show(start, length) {
      setRange(start, length);
      from.value = view.from / 1e9;
      to.value = view.to / 1e9;
      redraw();
    },
    choose(number) {
      row.value = view.row = clamp(number, 0, rows.length - 1);
      redraw();
    },
    /** False if the key is not for zooming. */
    zoomByKey(key, around) {
      const factor = {"+": 0.5, "=": 0.5, "-": 2}[key];
      if (factor) view.zoom(factor, around ?? (view.from + view.to) / 2);
      else if (key === "0") view.show(timeline.from, whole);
      return Boolean(factor) || key === "0";
    },
    /** Moves until something that starts and ends is in sight, and gives it back. */
    follow(span) {
      if (!spansInSight([span], view).length) view.show(span.start - (view.to - view.from) / 4, view.to - view.from);
      return span;
    }};
  function setRange(start, length) {
    length = Math.round(clamp(length || 0, Math.min(100, whole), whole));
    view.from = Math.round(clamp(start, timeline.from, timeline.to - length));
    view.to = view.from + length;
  }
  setRange(from.value * 1e9, (to.value - from.value) * 1e9);
  view.row = clamp(Math.floor(row.value), 0, rows.length - 1);
  return view;
}

/** The rows. An item is {row, time, call, arrow} under the pointer, and {arrow} by key. */
function lanesChart(timeline, view, isShown, onDrawn) {
  const {rows} = timeline, kinds = {Messages: timeline.messages, Launches: timeline.launches};
  const shownKinds = () => Object.keys(kinds).filter(isShown);
  let drawn = [], keyed = null;

  function at(x, y) {
    const row = rows[Math.floor((y - view.top) / view.rowHeight)], distance = arrow => distanceToArrow(arrow, view, x, y);
    const [arrow] = drawn.filter(each => distance(each) <= 3).sort((first, second) => distance(first) - distance(second));
    return row && x >= view.left ? {row, time: view.time(x), call: innermostCall(row, view.time(x)), arrow} : null;
  }

  /** The next or previous arrow of the chosen row, whether it is among the drawn ones or not. */
  function stepToArrow(last, step) {
    const own = shownKinds().flatMap(kind => kinds[kind].filter(({from, to}) => from.index === view.row || to.index === view.row))
      .sort((first, second) => first.sent - second.sent);
    const index = own.indexOf(last), next = index < 0 ? own.findIndex(arrow => Math.max(arrow.sent, arrow.received) >= view.from) : index + step;
    keyed = index < 0 ? own.at(next) : own[clamp(next, 0, own.length - 1)];
    if (!keyed) return null;
    view.follow({start: Math.min(keyed.sent, keyed.received), end: Math.max(keyed.sent, keyed.received)});
    view.redraw();
    return {arrow: keyed};
  }

  function step(item, key) {
    const actions = {ArrowLeft: () => view.move(-0.2), ArrowRight: () => view.move(0.2),
      ArrowUp: () => view.choose(view.row - 1), ArrowDown: () => view.choose(view.row + 1)};
    if (key === "n" || key === "p") return stepToArrow(item?.arrow, key === "n" ? 1 : -1);
    if (!actions[key] && !view.zoomByKey(key)) return undefined;
    actions[key]?.();
    return keyed = null;
  }

  const lanes = chart({
    id: "lanes",
    label: "Timeline of each thread; n and p read the arrows of the chosen one, and the call stack below has its calls",
    height: () => view.top + rows.length * view.rowHeight,
    draw(context, width, height) {
      view.width = Math.max(1, width - view.left);
      paintRows(context, rows, view);
      labelRows(context, rows, view);
      drawTimeAxis(context, view);
      context.beginPath();
      context.rect(view.left, 0, view.width, height);
      context.clip();
      if (isShown("Waits")) drawWaits(context, rows, view);
      if (isShown("Critical path")) drawCriticalPath(context, rows, timeline.analysis, view);
      const counts = shownKinds().map(kind => {
        const inSight = arrowsInSight(kinds[kind], view);
        return {kind, inSight, some: fairArrows(inSight)};
      });
      drawn = counts.flatMap(({inSight, some}) => inSight.includes(keyed) && !some.includes(keyed) ? [...some, keyed] : some);
      drawArrows(context, drawn, view);
      onDrawn(counts);
    },
    items: {
      at,
      step,
      box({arrow}) {
        const [fromX, fromY, toX, toY] = arrowLine(arrow, view);
        const [left, right] = [Math.min(fromX, toX), Math.max(fromX, toX)].map(x => clamp(x, view.left, view.left + view.width));
        return [left, Math.min(fromY, toY), right - left, Math.abs(toY - fromY)];
      },
      describe: ({row, time, call, arrow}) => [call ? describeCall(call, timeline) : row && `${placeName(row)} at ${moment(time, view.to - view.from)}\nidle`,
        arrow && describeArrow(arrow)].filter(Boolean).join("\n\n"),
    },
  });
  lanes.addEventListener("click", event => event.offsetY >= view.top && view.choose(Math.floor((event.offsetY - view.top) / view.rowHeight)));
  return lanes;
}

/** Over the labels, the wheel still scrolls the page. */
function zoomAndDrag(canvas, view) {
  canvas.className = "timeline";
  canvas.addEventListener("wheel", event => {
    if (event.offsetX < view.left) return;
    event.preventDefault();
    hideTip();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.move(event.deltaX / view.width);
    else view.zoom(2 ** clamp(event.deltaY / (event.deltaMode ? 8 : 240), -1, 1), view.time(event.offsetX));
  }, {passive: false});
  canvas.addEventListener("pointermove", event => event.buttons === 1 && view.move(-event.movementX / view.width));
}

function timelineLegend({shares}, layers) {
  const words = {[shareIndex.measurement]: "start, end and measuring", ...data.figures.job.devices > 0 && {[shareIndex.io]: "copies and I/O"}};
  const key = legend([...shares, shareIndex.idle].sort(), share => words[share] ?? data.shares[share].word);
  for (const [name, colour] of [["Waits", "poor"], ["Critical path", "critical"]])
    if (layers.includes(name)) key.append(element("span", {}, element("span.swatch", {style: {background: `var(--${colour})`, height: "3px"}}), name.toLowerCase()));
  return key;
}

function timelinePart(timeline) {
  if (timeline.missing) return [card("Not recorded", element("p", {}, timeline.missing))];
  const sizes = {Messages: timeline.messages.length, Launches: timeline.launches.length,
    Waits: timeline.rows.some(row => row.waits.length), "Critical path": timeline.analysis?.pieces.length || timeline.analysis?.joined.length};
  const layers = Object.keys(sizes).filter(name => sizes[name]), hidden = kept("hide", "");
  const isShown = name => layers.includes(name) && !hidden.value.split(".").includes(name);
  const range = element("span.note", {id: "range", role: "status"}), detail = element("p.note", {id: "detail"}), stackTitle = element("h2");

  let pendingFrame = 0;
  function redraw() {
    pendingFrame ||= requestAnimationFrame(() => {
      pendingFrame = 0;
      lanes.redraw();
      stack.redraw();
    });
  }
  const view = timelineView(timeline, redraw);
  const lanes = lanesChart(timeline, view, isShown, counts => {
    const nouns = {Messages: "message", Launches: "launch arrow"};
    range.textContent = [`${duration(view.to - view.from)} from ${moment(view.from, view.to - view.from)}`, ...counts.filter(({inSight}) => inSight.length)
      .map(({kind, inSight, some}) => `${some.length < inSight.length ? `${some.length} of ` : ""}${counted(inSight.length, nouns[kind])}`)].join("; ");
    detail.hidden = !(detail.textContent = detailNote(timeline, view));
    stackTitle.textContent = `Call stack of ${placeName(timeline.rows[view.row])}`;
  });
  const stack = stackChart(timeline, view);
  for (const canvas of [lanes, stack]) zoomAndDrag(canvas, view);

  const toggles = layers.map(name => button(name, event => {
    hidden.value = layers.filter(each => isShown(each) === (each === name)).join(".");
    event.target.setAttribute("aria-pressed", isShown(name));
    redraw();
  }, {"aria-pressed": isShown(name)}));
  return [
    card(null, tools("Timeline", range, toggles, button("+", () => view.zoomByKey("+"), {"aria-label": "Zoom in"}),
      button("−", () => view.zoomByKey("-"), {"aria-label": "Zoom out"}), button("Show all", () => view.zoomByKey("0"))),
    lanes, timelineLegend(timeline, layers), detail),
    card(null, stackTitle, stack,
      note("The wheel or + and − zoom, and 0 shows all. In the rows, dragging or ← and → move, a click or ↑ and ↓ choose a thread, " +
        "and n and p read its arrows. In the stack, the arrow keys read the calls, and Enter zooms to one."), timelineNotes(timeline))];
}
