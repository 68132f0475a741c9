// The data, and what all parts of the page share. Text from the data enters the page only as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const shareIndex = Object.fromEntries(data.shares.map((share, index) => [share.key, index]));

/** An element. Attributes named on... are listeners, `style` is an object, and false or null children are skipped. */
function element(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(node.style, value);
    else if (value !== null) node.setAttribute(key, value);
  }
  fill(node, ...children);
  return node;
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(child => child || child === 0));
}

const card = (title, ...children) => element("section.card", {}, title && element("h2", {}, title), ...children);
const note = text => text && element("p.note", {}, text);
const button = (label, onclick, attributes) => element("button", {type: "button", onclick, ...attributes}, label);
const tools = (title, ...controls) => element("div.tools", {}, element("h2", {}, title), ...controls);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const largest = values => values.reduce((first, second) => Math.max(first, second), 0);
const link = (href, ...children) => element("a", {href}, ...children);
const factList = facts => element("dl.facts", {},
  facts.filter(([, text]) => text).flatMap(([title, text]) => [element("dt", {}, title), element("dd", {}, text)]));
const hasModifier = event => event.altKey || event.ctrlKey || event.metaKey;

/** How many of the rising `values` are at most `limit`. */
function countUpTo(values, limit, valueOf = value => value) {
  let low = 0;
  for (let high = values.length; low < high;) {
    const middle = (low + high) >> 1;
    if (valueOf(values[middle]) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

function inUnits(value, units, step) {
  let unit = 0;
  for (; Math.abs(value) >= step && unit + 1 < units.length; unit++) value /= step;
  return `${unit || step === 1000 ? formats.number(value) : Math.round(value)} ${units[unit]}`;
}

const wholeNumbers = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});
const formats = {
  index: String,
  count: value => wholeNumbers.format(value),
  number: value => Math.abs(value) >= 99.95 || !value ? formats.count(value) : value.toPrecision(3),
  percent: value => `${value.toFixed(1)}%`,
  bytes: value => inUnits(value, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"], 1024),
  seconds: value => Math.abs(value) < 1e-11 ? "0 s" : value >= 0.1 && value < 1 ? `${value.toFixed(2)} s`
    : inUnits(value * 1e9, ["ns", "µs", "ms", "s"], 1000),
};
const counted = (count, noun) => `${formats.count(count)} ${noun}${count === 1 ? "" : "s"}`;

const threads = data.layout.flatMap(([first, ranks, size]) =>
  Array.from({length: ranks * size}, (_, index) => ({rank: first + Math.floor(index / size), thread: index % size})));
const rankCount = data.layout.reduce((sum, [, ranks]) => sum + ranks, 0);
const hasThreads = threads.length > rankCount;

function placeName({rank, thread, stream}) {
  if (stream !== undefined) return data.figures.job.ranks > 1 ? `rank ${rank}, ${stream}` : stream;
  return !hasThreads ? `rank ${rank}` : data.figures.job.ranks > 1 ? `rank ${rank}, thread ${thread}` : `thread ${thread}`;
}

const swatch = share => element("span.swatch", {style: {background: `var(--${data.shares[share].key})`}});
const legend = (shares, label = share => data.shares[share].word) =>
  element("div.legend", {}, shares.map(share => element("span", {}, swatch(share), label(share))));

const findTable = (view, key) => data.views[view].tables.find(table => table.key === key);
const records = table => table.rows.map(row => Object.fromEntries(table.columns.map(({key}, index) => [key, row[index]])));
