// Charts: canvases whose figures can be read by the mouse and by the keyboard alike.
const tooltip = document.getElementById("tooltip"), cursor = document.getElementById("cursor");

/** Beside a point of the window. */
function showTip(text, x, y) {
  tooltip.hidden = !text;
  tooltip.textContent = text;
  if (!text) return;
  tooltip.style.left = tooltip.style.top = "0";
  tooltip.style.left = `${scrollX + clamp(x + 14, 0, innerWidth - tooltip.offsetWidth - 20)}px`;
  tooltip.style.top = `${scrollY + (y + tooltip.offsetHeight + 24 > innerHeight ? y - tooltip.offsetHeight - 26 : y + 16)}px`;
}

function hideTip() {
  tooltip.hidden = cursor.hidden = true;
}

/** Frames a box of a canvas, and tells its figures. */
function showCursor(canvas, [x, y, width, height], text, isRevealed) {
  const {left, top} = canvas.getBoundingClientRect();
  cursor.hidden = false;
  Object.assign(cursor.style, {left: `${scrollX + left + x}px`, top: `${scrollY + top + y}px`, width: `${width}px`, height: `${height}px`});
  if (isRevealed) cursor.scrollIntoView({block: "nearest"});
  const frame = cursor.getBoundingClientRect();
  showTip(text, frame.left + frame.width / 2, Math.min(frame.bottom, innerHeight) - 8);
}

let palette = {};
const charts = []; // of the open part

function readPalette() {
  const style = getComputedStyle(document.documentElement);
  const colour = name => style.getPropertyValue(`--${name}`).trim();
  palette = Object.fromEntries(["card", "text", "faint", "line", "accent", "match", "ink", "poor", "selected", "critical"]
    .map(name => [name, colour(name)]));
  palette.shares = data.shares.map(share => colour(share.key));
  charts.forEach(each => each.redraw());
}

const channels = colour => [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));

/** A share's colour as [red, green, blue], a little lighter or darker for each `variant`, to tell neighbours apart. */
function shade(share, variant) {
  const lighter = share === shareIndex.idle ? 0 : (variant * 7 % 11 - 3) * (share ? 0.025 : 0.05);
  return channels(palette.shares[share]).map(value => value + lighter * (lighter > 0 ? 255 - value : value));
}

/** A canvas that follows its width and the theme, and works in CSS pixels. `height(width)` and
 * `draw(context, width, height)` make the picture. `items` are the things in it that have figures:
 *   at(x, y)         the item under the pointer, or null
 *   step(item, key)  where a key leads from an item, or from null; undefined if the key means nothing here
 *   box(item)        [x, y, width, height]
 *   describe(item)   its figures, as lines of text */
function chart({id, label, height, draw, items}) {
  let current = null, isPressed = false;
  function moveTo(item, isRevealed) {
    current = item ?? null;
    if (current === null) hideTip();
    else showCursor(canvas, items.box(current), items.describe(current), isRevealed);
  }
  const canvas = element("canvas", {id, role: "application", "aria-roledescription": "chart", "aria-label": label, tabindex: 0,
    onpointermove(event) {
      const item = items.at(event.offsetX, event.offsetY) ?? null;
      cursor.hidden = true;
      showTip(item !== null && items.describe(item), event.clientX, event.clientY);
    },
    onpointerdown(event) {
      isPressed = true;
      current = items.at(event.offsetX, event.offsetY) ?? null;
    },
    onpointerleave: () => cursor.hidden && hideTip(),
    onfocus: () => isPressed || moveTo(items.step(null, "Home"), false),
    onblur() {
      isPressed = false;
      hideTip();
    },
    onkeydown(event) {
      const item = hasModifier(event) ? undefined : items.step(current, event.key);
      if (item === undefined) return;
      event.preventDefault();
      moveTo(item, true);
    }});
  let drawnWidth = 0;
  canvas.redraw = () => {
    const width = drawnWidth = canvas.clientWidth;
    if (!width) return;
    const tall = height(width);
    canvas.style.height = `${tall}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = tall * devicePixelRatio;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    draw(context, width, tall);
  };
  new ResizeObserver(() => canvas.clientWidth !== drawnWidth && requestAnimationFrame(canvas.redraw)).observe(canvas);
  charts.push(canvas);
  return canvas;
}

/** Where a key leads from `index`, which may be null, in a row of `count` items. */
function stepAlong(index, key, count) {
  const page = Math.ceil(count / 16);
  const step = {ArrowRight: 1, ArrowLeft: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity}[key];
  return step && count ? clamp((index ?? -1) + step, 0, count - 1) : undefined;
}

/** The `items` of a chart of `count()` bars, side by side in `plot()`: {left, width, top, bottom}. An item is an index. */
const barItems = (plot, count, describe) => ({
  at(x) {
    const index = Math.floor((x - plot().left) / plot().width * count());
    return index >= 0 && index < count() ? index : null;
  },
  step: (index, key) => stepAlong(index, key, count()),
  box: index => [plot().left + index * plot().width / count(), plot().top, plot().width / count(), plot().bottom - plot().top],
  describe,
});

function paint(context, colour, x, y, width, height) {
  context.fillStyle = colour;
  context.fillRect(x, y, width, height);
}

function write(context, colour, text, x, y, align = "left") {
  context.fillStyle = colour;
  context.textAlign = align;
  context.fillText(text, x, y);
}

/** Writes as much of a name as fits into a box. */
function writeInside(context, text, x, y, width) {
  if (width < 30) return;
  const needed = context.measureText(text).width, room = width - 8;
  if (needed > room) text = text.slice(0, Math.max(1, Math.floor(text.length * (room - 16) / needed))) + "…";
  write(context, palette.ink, text, x + 4, y + 0.5);
}

/** The height of each of `count` stacked rows: `usual`, unless the canvas would grow taller than browsers allow. */
const stackedHeight = (count, usual) => Math.min(usual, 10000 / count);

/** 1, 2 or 5 times a power of ten, and at least `rough`. */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find(factor => factor * power >= rough * (1 - 1e-9));
}
