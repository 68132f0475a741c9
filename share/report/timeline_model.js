// The timeline's data, unpacked. Times are nanoseconds.
//
// A row is a thread or a device's stream. Its `levels` hold the calls of each depth in order of time, in one array for
// each of their members. A merged box stands for short neighbouring calls, or for one without its callees.
const MIX_STEPS = 20;

/** Gives a function that gives the next box's {calls, isUniform, parts}. Boxes that are alike share one, in `known`. */
const mixReader = (next, known) => () => {
  const numbers = [];
  for (let number; (number = next());) numbers.push(number);
  const key = numbers.join();
  if (!known.has(key)) {
    const parts = numbers.slice(1).map(number => ({share: Math.floor(number / (MIX_STEPS + 1)), part: number % (MIX_STEPS + 1) / MIX_STEPS}));
    known.set(key, {calls: Math.floor(numbers[0] / 2), isUniform: numbers[0] % 2 === 1, parts});
  }
  return known.get(key);
};

/** The inverse of calls_pack. Each call follows its callees. */
function readLevels(names, nextShape, nextTime, nextMix) {
  const levels = [], firstStarts = [];
  for (let count = nextShape(), end = 0, lastDepth = 0; count--;) {
    const token = nextShape(), depth = nextShape(), isCaller = lastDepth > depth;
    while (levels.length <= depth) levels.push({starts: [], ends: [], names: [], parents: [], mixes: []});
    const start = isCaller ? firstStarts[depth + 1] - nextTime() : end + nextTime(), level = levels[depth];
    end = (isCaller ? end : start) + nextTime();
    if (!level.starts.length || (depth && level.parents.at(-1) !== levels[depth - 1].starts.length)) firstStarts[depth] = start;
    lastDepth = depth;
    level.starts.push(start);
    level.ends.push(end);
    level.names.push(names[token >> 1]);
    level.parents.push(depth ? levels[depth - 1].starts.length : -1);
    level.mixes.push(token & 1 ? nextMix() : null);
  }
  return levels;
}

async function readRows(packed) {
  const [list, nextShape, nextTime, nextOfMixes] =
    await Promise.all([unpackJson(packed.names), ...[packed.shapes, packed.times, packed.mixes].map(unpackNumbers)]);
  const names = list.map(([name, share], variant) => ({name, share, variant, parts: [{share, part: 1}]})), mixes = new Map();
  const rows = packed.rows.map((row, index) => ({...row, index, levels: readLevels(names, nextShape, nextTime, mixReader(nextOfMixes, mixes)),
    sent: [], received: [], waits: [], critical: []}));
  return {rows, shares: new Set([...names, ...mixes.values()].flatMap(({parts}) => parts.map(({share}) => share)))};
}

/** Arrows {from, to, sent, received, bytes, tag}. An end that is not in the timeline is only a {rank}, without a time. */
async function readArrows(packed, rows, isLaunch) {
  const [nextShape, nextTime] = await Promise.all([packed.shapes, packed.times].map(unpackNumbers));
  let time = 0;
  return Array.from({length: packed.count}, () => {
    const form = ["whole", "sent", "received"][nextShape()], own = rows[nextShape()], other = nextShape();
    const arrow = {from: own, to: own, sent: null, received: null, bytes: nextShape(), tag: nextShape(), isLaunch, isWhole: form === "whole"};
    time += nextTime();
    if (form === "received") return Object.assign(arrow, {from: {rank: other}, received: time});
    return Object.assign(arrow, {sent: time}, arrow.isWhole ? {to: rows[other], received: time + signed(nextTime())} : {to: {rank: other}});
  });
}

/** The critical path's `pieces` in order, and the stretches in which it is `joined`. It is only taken to be on a row
 * while that is in a call: the time that a worker takes to wake up lies between two pieces. */
function criticalPath(segments, rowAt) {
  const pieces = [], joined = [];
  let previous = null;
  for (const [rank, thread, start, length, joinedLength = 0] of segments) {
    const row = rowAt(rank, thread), end = start + length - joinedLength, {starts = [], ends = []} = row?.levels[0] ?? {};
    for (let index = countUpTo(ends, start); starts[index] < end; index++) {
      previous = {row, start: Math.max(start, starts[index]), end: Math.min(end, ends[index]), previous};
      pieces.push(previous);
      row.critical.push(previous);
    }
    if (joinedLength) joined.push({start: end, end: end + joinedLength});
    if (joinedLength || !row) previous = null;
  }
  return {pieces, joined};
}

async function readAnalysis(packed, rows) {
  const {patterns, waits, segments, resolution} = await unpackJson(packed);
  const places = new Map(rows.map(row => [`${row.rank}/${row.thread}`, row])), rowAt = (rank, thread) => places.get(`${rank}/${thread}`);
  for (const [rank, thread, start, length, pattern, cause] of waits.sort((first, second) => first[2] - second[2]))
    rowAt(rank, thread)?.waits.push({start, end: start + length, title: patterns[pattern].title, cause});
  return {patterns: Object.values(patterns), resolution, ...criticalPath(segments, rowAt)};
}

async function loadTimeline() {
  const packed = data.timeline;
  if (packed.missing || !(packed.to > packed.from)) return {missing: packed.missing ?? "The trace has no events."};
  const {rows, shares} = await readRows(packed.calls);
  const messages = await readArrows(packed.messages, rows, false), launches = await readArrows(packed.launches, rows, true);
  for (const message of messages) {
    message.from.sent?.push(message);
    message.to.received?.push(message);
  }
  for (const row of rows) row.received.sort((first, second) => first.received - second.received);
  return {from: packed.from, to: packed.to, rows, shares, analysis: packed.analysis && await readAnalysis(packed.analysis, rows),
    messages: messages.filter(arrow => arrow.isWhole), launches: launches.filter(arrow => arrow.isWhole)};
}

/** One call, or null if there is none of that index. */
function callOf(row, depth, index) {
  const level = row.levels[depth];
  return level?.starts[index] === undefined ? null
    : {row, depth, index, start: level.starts[index], end: level.ends[index], ...level.names[index], mix: level.mixes[index]};
}

const callerOf = ({row, depth, index}) => callOf(row, depth - 1, row.levels[depth].parents[index]);

/** The call of that depth that runs at `time`, or else one within `reach` of it. */
function callAt(row, depth, time, reach = 0) {
  const index = countUpTo(row.levels[depth]?.starts ?? [], time), [last, next] = [index - 1, index].map(each => callOf(row, depth, each));
  const [since, until] = [last ? time - last.end : Infinity, next ? next.start - time : Infinity];
  return since < 0 ? last : Math.min(since, until) >= reach ? null : since <= until ? last : next;
}

function innermostCall(row, time) {
  let call = null;
  for (let inner; (inner = callAt(row, call ? call.depth + 1 : 0, time));) call = inner;
  return call;
}

/** Calls `visit(index)` for each call of a level that is in the range. */
function forCallsIn({starts, ends}, {from, to}, visit) {
  for (let index = countUpTo(ends, from - 1); starts[index] <= to; index++) visit(index);
}
