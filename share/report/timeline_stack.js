// The call stack of the timeline's chosen row over time, to its whole depth.
function stackChart(timeline, view) {
  const chosenRow = () => timeline.rows[view.row];
  const levelHeight = () => stackedHeight(chosenRow().levels.length, 20);

  function drawLevel(context, level, depth) {
    const y = depth * levelHeight(), height = levelHeight() * 0.95, colours = [];
    let covered = 0;
    if (depth % Math.ceil(12 / height) === 0) write(context, palette.faint, depth + 1, view.left - 10, y + Math.max(12, height) / 2, "right");
    forCallsIn(level, view, index => {
      if (view.x(level.ends[index]) < covered) return;
      const call = callOf(chosenRow(), depth, index), [x, width] = spanOnScreen(call, view);
      covered = Math.floor(x + width) + (width < 1);
      paint(context, colours[call.variant] ??= `rgb(${shade(call.share, call.variant)})`, x, y, Math.max(1, width > 3 ? width - 1 : width), height);
      if (call.mix && width > 3) hatch(context, x, y, width - 1, height);
      if (height >= 12) writeInside(context, callTitle(call), x, y + height / 2, width);
    });
  }

  /** Of a level's calls from `first` to before `end`, the first that is in sight, or else the last. */
  const firstInSight = (depth, first, end) =>
    first < end ? callOf(chosenRow(), depth, clamp(countUpTo(chosenRow().levels[depth].ends, view.from - 1), first, end - 1)) : null;

  function neighbour(call, key) {
    const {row, depth, index} = call, parents = row.levels[depth + 1]?.parents ?? [];
    if (key === "ArrowUp") return callerOf(call) ?? call;
    if (key === "ArrowDown") return firstInSight(depth + 1, countUpTo(parents, index - 1), countUpTo(parents, index)) ?? call;
    return callOf(row, depth, stepAlong(index, key, row.levels[depth].starts.length));
  }

  function step(last, key) {
    const call = last?.row === chosenRow() ? last : null;
    if (view.zoomByKey(key, call && (Math.max(call.start, view.from) + Math.min(call.end, view.to)) / 2)) return call && view.follow(call);
    if (key === "Enter" && call) {
      view.show(call.start - (call.end - call.start) / 20, (call.end - call.start) * 1.1);
      return call;
    }
    if (!/^(Arrow|Home|End|Page)/.test(key)) return undefined;
    if (call) return view.follow(neighbour(call, key));
    const first = firstInSight(0, 0, chosenRow().levels[0]?.starts.length);
    return first && (key === "Home" && !spansInSight([first], view).length ? null : view.follow(first));
  }

  return chart({
    id: "stack",
    label: "Call stack of the chosen thread over time; the arrow keys read the calls, and Enter zooms to one",
    height: () => levelHeight() * Math.max(1, chosenRow().levels.length),
    draw: context => chosenRow().levels.forEach((level, depth) => drawLevel(context, level, depth)),
    items: {
      at: (x, y) => x >= view.left ? callAt(chosenRow(), Math.floor(y / levelHeight()), view.time(x), view.time(x + 2) - view.time(x)) : null,
      step,
      box(call) {
        const [x, width] = spanOnScreen(call, view);
        return [x, call.depth * levelHeight(), Math.max(0, width), levelHeight()];
      },
      describe: call => describeCall(call, timeline),
    },
  });
}
