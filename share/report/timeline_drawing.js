// The picture of the timeline's rows. `view` has the range in sight and the plot's geometry.
const MOST_ARROWS_DRAWN = 150;

/** For each of `width` columns of pixels: `sums`, its time by share, and the call whose own time fills most of it, if any. */
function columnsOf(row, view, width) {
  const kinds = data.shares.length, scale = width / (view.to - view.from), sums = new Float64Array(width * kinds);
  const depths = new Int32Array(width).fill(-1), indexes = new Int32Array(width), inCallees = new Float32Array(width);
  for (let x = 0; x < width; x++) sums[x * kinds + shareIndex.idle] = 1;
  row.levels.forEach((level, depth) => forCallsIn(level, view, index => {
    const left = Math.max(0, (level.starts[index] - view.from) * scale), right = Math.min(width, (level.ends[index] - view.from) * scale);
    const outer = depth ? row.levels[depth - 1].names[level.parents[index]].share : shareIndex.idle;
    const {parts} = level.mixes[index] ?? level.names[index];
    for (let x = Math.floor(left); x < right; x++) {
      // A call takes its time from its caller.
      const weight = Math.min(right, x + 1) - Math.max(left, x);
      for (const {share, part} of parts) {
        sums[x * kinds + share] += weight * part;
        sums[x * kinds + outer] -= weight * part;
      }
      if (weight > 0.5) {
        depths[x] = depth;
        indexes[x] = index;
        inCallees[x] = 0;
      } else if (depths[x] === depth - 1 && (inCallees[x] += weight) > 0.5) depths[x] = -1;
    }
  }));
  return {sums, depths, indexes};
}

/** A column of pixels shows all that ran in it, stacked by kind, so that many short calls do not vanish. */
function paintRow(image, row, {sums, depths, indexes}, top, height, colours) {
  const kinds = data.shares.length;
  for (let x = 0; x < image.width; x++) {
    const leader = depths[x] < 0 ? null : row.levels[depths[x]].names[indexes[x]];
    for (let share = 0, filled = 0, y = 0; share < kinds && y < height; share++) {
      filled += sums[x * kinds + share];
      const colour = leader?.share === share ? colours.ofName(leader) : colours.ofShare[share];
      for (; y + 0.5 < filled * height && y < height; y++) image.pixels[(top + height - 1 - y) * image.width + x] = colour;
    }
  }
}

function hatch(context, x, y, width, height) {
  context.save();
  context.beginPath();
  context.rect(x, y, width, height);
  context.clip();
  context.beginPath();
  for (let at = Math.floor((x - height) / 6) * 6; at < x + width; at += 6) {
    context.moveTo(at, y + height);
    context.lineTo(at + height, y);
  }
  Object.assign(context, {strokeStyle: palette.card, lineWidth: 1, globalAlpha: 0.7});
  context.stroke();
  context.restore();
}

/** Names, the marks of merged boxes, and a line where one call follows another. */
function labelCalls(context, row, {depths, indexes}, view) {
  const top = view.top + row.index * view.rowHeight, height = view.rowHeight - view.gap;
  for (let first = 0, end; first < depths.length; first = end) {
    for (end = first + 1; depths[end] === depths[first] && indexes[end] === indexes[first];) end++;
    const left = view.left + first / devicePixelRatio, width = (end - first) / devicePixelRatio;
    const call = width >= 6 && callOf(row, depths[first], indexes[first]);
    if (!call) continue;
    if (call.mix) hatch(context, left, top, width, height);
    if (depths[first - 1] === call.depth) paint(context, palette.card, left, top, 1, height);
    if (height >= 12 && width >= 44) writeInside(context, callTitle(call), left, view.y(row.index), width);
  }
}

function paintRows(context, rows, view) {
  const ratio = devicePixelRatio, packed = ([red, green, blue]) => (255 << 24 | blue << 16 | green << 8 | red) >>> 0;
  const picture = context.createImageData(Math.max(1, view.width * ratio), Math.max(1, rows.length * view.rowHeight * ratio));
  const image = {width: picture.width, pixels: new Uint32Array(picture.data.buffer)}, known = [];
  const colours = {ofShare: palette.shares.map(colour => packed(channels(colour))),
    ofName: ({share, variant}) => known[variant] ??= packed(shade(share, variant))};
  const height = Math.round((view.rowHeight - view.gap) * ratio), columns = rows.map(row => columnsOf(row, view, image.width));
  rows.forEach((row, index) => paintRow(image, row, columns[index], Math.round(index * view.rowHeight * ratio), height, colours));
  context.putImageData(picture, view.left * ratio, view.top * ratio);
  rows.forEach((row, index) => labelCalls(context, row, columns[index], view));
}

const shortened = (text, length) => text.length > length ? `${text.slice(0, length - 1)}…` : text;

function labelRows(context, rows, view) {
  for (let number = 0; number < rows.length; number += Math.ceil(14 / view.rowHeight))
    write(context, number === view.row ? palette.text : palette.faint, shortened(placeName(rows[number]), 20), view.left - 10, view.y(number), "right");
  paint(context, palette.accent, view.left - 6, view.top + view.row * view.rowHeight, 3, Math.max(2, view.rowHeight - view.gap));
}

function drawTimeAxis(context, view) {
  const step = roundStep((view.to - view.from) * 110 / view.width);
  const decimals = clamp(9 - Math.floor(Math.log10(step) + 1e-6), 0, 9);
  for (let tick = Math.ceil(view.from / step), count = 0; tick * step <= view.to && count < view.width; tick++, count++) {
    const x = view.x(tick * step);
    paint(context, palette.faint, Math.round(x), view.top - 5, 1, 4);
    if (x < view.left + view.width - 40) write(context, palette.faint, `${(tick * step / 1e9).toFixed(decimals)} s`, x, 9, "center");
  }
}

const arrowsInSight = (arrows, view) =>
  arrows.filter(({sent, received}) => Math.min(sent, received) <= view.to && Math.max(sent, received) >= view.from);

/** `count` members of a list, evenly spaced. Each `turn` begins elsewhere, or the arrows of all rows would seem to come in bursts. */
const spaced = (list, count, turn) => list.length <= count ? list
  : Array.from({length: count}, (_, index) => list[Math.floor((index + turn * 0.618 % 1) * list.length / count)]);

/** Those that are drawn. Each pair of rows gets the same number, and passes on what it does not need. */
function fairArrows(arrows) {
  const pairs = new Map();
  for (const arrow of arrows) {
    const key = arrow.from.index * 65536 + arrow.to.index;
    (pairs.get(key) ?? pairs.set(key, []).get(key)).push(arrow);
  }
  let left = MOST_ARROWS_DRAWN;
  if (pairs.size > left) return spaced([...pairs.values()], left, 0).flatMap((list, index) => spaced(list, 1, index));
  return [...pairs.values()].sort((first, second) => first.length - second.length).flatMap((list, index) => {
    const some = spaced(list, Math.floor(left / (pairs.size - index)), index);
    left -= some.length;
    return some;
  });
}

const arrowLine = ({from, to, sent, received}, view) => [view.x(sent), view.y(from.index), view.x(received), view.y(to.index)];

function distanceToArrow(arrow, view, x, y) {
  const [fromX, fromY, toX, toY] = arrowLine(arrow, view), [wide, tall] = [toX - fromX, toY - fromY];
  const along = clamp(((x - fromX) * wide + (y - fromY) * tall) / (wide ** 2 + tall ** 2 || 1), 0, 1);
  return Math.hypot(fromX + along * wide - x, fromY + along * tall - y);
}

function drawArrows(context, arrows, view) {
  context.lineWidth = 1;
  context.globalAlpha = arrows.length > 60 ? 0.4 : 0.8;
  for (const arrow of arrows) {
    const [fromX, fromY, toX, toY] = arrowLine(arrow, view), angle = Math.atan2(toY - fromY, toX - fromX);
    context.strokeStyle = context.fillStyle = arrow.isLaunch ? palette.accent : palette.text;
    context.beginPath();
    context.moveTo(fromX, fromY);
    context.lineTo(toX, toY);
    context.stroke();
    context.beginPath();
    context.moveTo(toX, toY);
    for (const turn of [-0.4, 0.4]) context.lineTo(toX - 7 * Math.cos(angle + turn), toY - 7 * Math.sin(angle + turn));
    context.fill();
  }
  context.globalAlpha = 1;
}

const spansInSight = (spans, view) => spans.filter(({start, end}) => start <= view.to && end >= view.from);

/** [x, width] of the part of a span that is in sight. */
function spanOnScreen({start, end}, view) {
  const left = view.x(Math.max(start, view.from));
  return [left, view.x(Math.min(end, view.to)) - left];
}

/** Each at its true width, so that many short ones do not look like a long one. */
function drawSpans(context, colour, spans, view, y, height) {
  context.beginPath();
  for (const span of spansInSight(spans, view)) {
    const [x, width] = spanOnScreen(span, view);
    context.rect(x, y, width, height);
  }
  context.fillStyle = colour;
  context.fill();
}

function drawWaits(context, rows, view) {
  const thick = Math.max(1, Math.round(view.rowHeight / 7));
  for (const row of rows) drawSpans(context, palette.poor, row.waits, view, view.top + (row.index + 1) * view.rowHeight - view.gap - thick, thick);
}

function drawCriticalPath(context, rows, {pieces, joined}, view) {
  const thick = Math.min(3, view.rowHeight / 2), y = row => view.top + row.index * view.rowHeight;
  for (const row of rows) drawSpans(context, palette.critical, row.critical, view, y(row), thick);
  drawSpans(context, palette.critical, joined, view, view.top - 7, 3);
  const inSight = spansInSight(pieces, view);
  if (inSight.length > 60) return; // so many steps between rows would hide them
  context.beginPath();
  for (const {row, start, previous} of inSight.filter(piece => piece.previous && piece.previous.row !== piece.row)) {
    context.moveTo(view.x(previous.end), y(previous.row) + thick / 2);
    context.lineTo(view.x(start), y(row) + thick / 2);
  }
  Object.assign(context, {strokeStyle: palette.critical, lineWidth: 1});
  context.setLineDash([2, 2]);
  context.stroke();
  context.setLineDash([]);
}
