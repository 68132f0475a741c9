// What the timeline says in words: the figures of calls and arrows, and what the page leaves out.
function duration(nanoseconds) {
  const power = clamp(Math.floor(Math.log10(Math.abs(nanoseconds)) / 3), 0, 3);
  return `${Number((nanoseconds / 1000 ** power).toPrecision(4))} ${["ns", "µs", "ms", "s"][power]}`;
}

/** When something of that length starts. */
const moment = (time, length) => `${(time / 1e9).toFixed(length < 10000 ? 9 : 6)} s`;
const endName = end => end.thread === undefined ? `rank ${end.rank}` : placeName(end);

function callTitle({name, mix}) {
  return !mix ? name : mix.calls === 1 ? `${name} with its callees merged`
    : `${formats.count(mix.calls)} merged calls${mix.isUniform ? ` of ${name}` : ""}`;
}

function callersText(call) {
  const names = [];
  let caller = callerOf(call);
  for (; caller && names.length < 4; caller = callerOf(caller)) names.unshift(caller.name);
  return names.length > 0 && `in ${caller ? "… › " : ""}${names.join(" › ")}`;
}

/** The first few of many lines. */
const someOf = (list, noun, text) =>
  [...list.slice(0, 4).map(text), list.length > 4 && `and ${counted(list.length - 4, `more ${noun}`)}`];

const between = (list, key, first, last) => list.slice(countUpTo(list, first - 1, each => each[key]), countUpTo(list, last, each => each[key]));

/** Where two calls touch, a send belongs to the later one and a receive to the earlier one. */
const sentIn = ({row, start, end}) => between(row.sent, "sent", start, Math.max(start, end - 1));
const receivedIn = ({row, start, end}) => between(row.received, "received", Math.min(start + 1, end), end);
const hasAllReceives = row => row.received.length === row.receives;

/** The wait for the last of a call's senders, by the messages alone. Null unless the page has all of them. */
function lateSender(call, timeline) {
  const messages = receivedIn(call);
  if (!hasAllReceives(call.row) || call.start < timeline.from || call.end > timeline.to || !messages.every(each => each.isWhole)) return null;
  const last = messages.reduce((latest, each) => each.sent > latest.sent ? each : latest, messages[0]);
  const sending = last && innermostCall(last.from, last.sent);
  const sent = sending?.share === shareIndex.mpi && !sending.mix ? sending.start : last?.sent;
  return sent > call.start && last.from !== call.row ? {title: "Late sender", start: call.start, end: Math.min(sent, call.end), cause: last.from} : null;
}

/** A wait belongs to the innermost call of a runtime in which it lies. */
function waitsIn(call) {
  const isOwn = wait => {
    let owner = innermostCall(call.row, (wait.start + wait.end) / 2);
    while (owner && !owner.mix && owner.share === shareIndex.computation) owner = callerOf(owner);
    return owner?.depth === call.depth && owner.index === call.index;
  };
  const {waits} = call.row;
  return waits.slice(countUpTo(waits, call.start, wait => wait.end), countUpTo(waits, call.end, wait => wait.start)).filter(isOwn);
}

function criticalTime({row, start, end}) {
  return row.critical.reduce((sum, piece) => sum + Math.max(0, Math.min(end, piece.end) - Math.max(start, piece.start)), 0);
}

function describeCall(call, timeline) {
  const {row, mix} = call, hasMpi = (mix ?? call).parts.some(({share}) => share === shareIndex.mpi);
  const listed = waitsIn(call), waits = listed.length || !hasMpi || mix ? listed : [lateSender(call, timeline)].filter(Boolean);
  const critical = criticalTime(call), isJoined = timeline.analysis?.joined.some(({start, end}) => start < call.end && end > call.start);
  return [`${placeName(row)} at ${moment(call.start, call.end - call.start)}`, `${callTitle(call)}, for ${duration(call.end - call.start)}`, callersText(call),
    mix?.calls > 1 && !mix.isUniform && `The longest is ${call.name}`,
    ...someOf(waits, "wait", ({title, start, end, cause}) => `${title}: ${duration(end - start)}${cause ? `, for ${placeName(cause)}` : ""}`),
    ...someOf(hasMpi ? sentIn(call) : [], "send", each => `Sent ${formats.bytes(each.bytes)} to ${endName(each.to)}`),
    ...someOf(hasMpi ? receivedIn(call) : [], "receive", each => `Received ${formats.bytes(each.bytes)} from ${endName(each.from)}`),
    hasMpi && !hasAllReceives(row) && "The page leaves out some of this thread's messages",
    critical > 0 && `On the critical path for ${isJoined ? "at least " : ""}${duration(critical)}`,
    mix && "A page made with --from and --to has these calls",
  ].filter(Boolean).join("\n");
}

function describeArrow({isLaunch, from, to, sent, received, bytes, tag}) {
  const later = `${duration(Math.abs(received - sent))} ${received < sent ? "earlier, by the clocks" : "later"}`;
  return isLaunch ? `Launch of ${callAt(to, 0, received, 1)?.name ?? "work"} from ${placeName(from)} to ${placeName(to)}\nissued at ${moment(sent, received - sent)}, started ${later}`
    : `Message of ${formats.bytes(bytes)} from ${placeName(from)} to ${placeName(to)}\ntag ${tag}, sent at ${moment(sent, received - sent)}, received ${later}`;
}

/** How to get the calls and messages of the range in sight, if the page lacks any. */
function detailNote({rows}, view) {
  const quantum = largest(rows.map(row => row.quantum));
  const thinned = (noun, {keptShare}) => keptShare < 1 && `The page holds ${formats.number(100 * keptShare)}% of the ${noun}; the most frequent kinds are thinned out.`;
  const losses = [quantum > 0 && `Hatched boxes are merged calls, each shorter than ${duration(quantum)}; rows with fewer calls keep more.`,
    thinned("messages", data.timeline.messages), thinned("launches", data.timeline.launches)].filter(Boolean);
  const [from, to] = [Math.floor(view.from / 1000), Math.ceil(view.to / 1000)].map(time => (time / 1e6).toFixed(6));
  return losses.length ? `${losses.join(" ")} For more, zoom in and make a page of that range: instr-report --html FILE --from ${from} --to ${to}` : "";
}

function timelineNotes({rows, analysis}) {
  const {allRows, damage} = data.timeline, cut = analysis?.patterns.filter(pattern => pattern.leftOut > 0) ?? [];
  return [
    data.figures.job.devices > 0 && "On a device's stream, kernels are drawn as computation and copies as I/O. An arrow leads there from the call that issued them, where that is certain.",
    allRows > rows.length && `These are the first ${rows.length} of ${counted(allRows, data.figures.job.devices ? "row" : "thread")}; --ranks chooses others.`,
    !analysis && "After instr-analyze, the timeline also shows all kinds of waits, and the critical path.",
    cut.length > 0 && `Only the longest waits of each kind are marked. Left out: ${
      cut.map(({title, leftOut, shortest}) => `${formats.count(leftOut)} of “${title}”, up to ${duration(shortest)}`).join("; ")}.`,
    analysis?.resolution > 0 && `The critical path changes thread too often to be kept whole: segments shorter than ${
      duration(analysis.resolution)} are joined. A joined stretch is drawn on the time axis, and on no thread.`,
    damage,
  ].map(note);
}
