// The first part: the job, the findings, where the time went.
const wholePercent = share => `${Math.round(100 * share)}%`;
const verdict = factor => factor >= 0.8 ? "good" : factor >= 0.6 ? "fair" : "poor";
const meter = share => element("span.meter", {}, element("i", {style: {width: wholePercent(Math.min(1, share))}}));

function tiles() {
  const {job, efficiency, overhead} = data.figures;
  const tile = (title, value, remark, kind) =>
    element("div.card.tile", {}, element("span", {}, title), element("strong", {class: kind ?? ""}, value), element("span", {}, remark));
  const flaws = findings.filter(finding => finding.severity === "flaw");
  const uncounted = job.wall_seconds - job.run_seconds;
  return element("div.tiles", {},
    tile("Run time", formats.seconds(job.run_seconds),
      uncounted > job.run_seconds / 100 && `and ${formats.seconds(uncounted)} ${job.has_mpi ? "to start and end MPI" : "not recorded"}`),
    job.threads > 1 && efficiency.parallel !== null && tile("Parallel efficiency", wholePercent(efficiency.parallel), "of the threads' time is useful", verdict(efficiency.parallel)),
    job.devices > 0 && efficiency.gpu.parallel !== null && tile("Devices in use", wholePercent(efficiency.gpu.parallel), "of their time a kernel runs", verdict(efficiency.gpu.parallel)),
    tile("Flaws found", flaws.length, !flaws.length ? findings.length > 0 && `and ${counted(findings.length, "hint")}`
      : flaws[0].seconds > 0 && `${flaws.length > 1 ? "the first" : "it"} costs ${wholePercent(flaws[0].percent / 100)} of the run`),
    job.memory_bytes > 0 && tile("Memory", formats.bytes(job.memory_bytes),
      job.ranks > 1 && `${formats.bytes(job.most_memory_bytes)} on the largest rank`),
    job.energy_joules > 0 && tile("Energy", inUnits(job.energy_joules, ["J", "kJ", "MJ", "GJ"], 1000),
      `${formats.number(job.energy_joules / job.wall_seconds)} W on average`),
    job.io_bytes_read + job.io_bytes_written > 0 && tile("I/O", formats.bytes(job.io_bytes_read + job.io_bytes_written),
      `${formats.bytes(job.io_bytes_written)} of it written`),
    tile("Overhead", overhead.estimated_percent < 0.1 ? "< 0.1%" : `~${formats.percent(overhead.estimated_percent)}`,
      "of measuring, estimated", overhead.estimated_percent > 10 ? "poor" : null));
}

function timeSplit() {
  const percent = share => data.figures.time[data.shares[share].key].percent;
  const shares = data.shares.map((_, share) => share).filter(share => percent(share) >= 0.05);
  return card("Where the threads' time went",
    element("div.split", {"aria-hidden": true}, shares.map(share =>
      element("div", {style: {width: `${percent(share)}%`, background: `var(--${data.shares[share].key})`}}))),
    legend(shares, share => `${formats.percent(percent(share))} ${data.shares[share].word}`),
    note("Of all threads' time, with the idle time."));
}

function phasesCard() {
  const phases = knownPhases(), describe = phase => [`${formats.seconds(phase.seconds)} (${wholePercent(phase.percent / 100)})`,
    phase.steps ? `${counted(phase.steps, "call")} of ${phase.step_function}` : phase.function && `in ${phase.function}`,
    phase.parallel_efficiency > 0 && `efficiency ${wholePercent(phase.parallel_efficiency)}`].filter(Boolean).join(", ");
  return phases.length > 1 && card("Phases", factList(phases.map(phase =>
    [link(addressOf("history", [], {from: phase.start_seconds, to: phase.end_seconds}), phase.title), describe(phase)])));
}

function efficiencyCard() {
  const {efficiency, job} = data.figures;
  const levels = [["Overall", efficiency]];
  if (job.ranks > 1 && (hasThreads || efficiency.parallel === null)) levels.push(["MPI", efficiency.mpi], ["OpenMP", efficiency.openmp]);
  const known = levels.filter(([, level]) => level && level.parallel !== null);
  const factors = {parallel: "Parallel", load_balance: "= Load balance", communication: "× Communication"};
  return job.threads > 1 && known.length > 0 && card("Efficiency", element("table.factors", {},
    element("thead", {}, element("tr", {}, element("td"), Object.values(factors).map(title => element("th", {scope: "col"}, title)))),
    element("tbody", {}, known.map(([title, level]) => element("tr", {},
      element("th", {scope: "row"}, title),
      Object.keys(factors).map(key => element(`td.${verdict(level[key])}`, {}, wholePercent(level[key]), meter(level[key]))))))),
  note("POP's factors. 80% or more is good."),
  note(efficiency.serialisation > 0 && `By the trace, MPI's communication is ${wholePercent(efficiency.serialisation)} serialisation × ${wholePercent(efficiency.transfer)} transfer.`));
}

function deviceCard() {
  const level = data.figures.efficiency.gpu ?? {};
  const titles = {parallel: "Parallel", load_balance: "= Load balance", communication: "× Communication", orchestration: "× Orchestration", offload: "Host offload"};
  const known = Object.keys(titles).filter(key => typeof level[key] === "number");
  return known.length > 0 && card("Efficiency of the devices", element("table.factors", {}, element("tbody", {}, known.map(key =>
    element("tr", {}, element("th", {scope: "row"}, titles[key]), element(`td.${verdict(level[key])}`, {}, wholePercent(level[key]), meter(level[key])))))),
  element("p.note", {}, "TALP's factors. ", link("#gpu", "Kernels and copies")));
}

function findingItem(finding, index) {
  const source = finding.file ? ` (${finding.file.split("/").pop()}${finding.line ? `:${finding.line}` : ""})` : "";
  const view = {threads: "ranks"}[finding.view] ?? finding.view;
  const part = view === "history" || (Object.hasOwn(parts, view) && data.views[view].tables.some(table => table.rows.length)) ? view : "flat";
  const target = part === "ranks" && finding.rank !== null ? `#ranks/${finding.rank}` : `#${part}`;
  const kind = finding.severity === "hint" ? "" : finding.percent >= 15 ? "poor" : "fair";
  const hotLines = hotLinesAddress(finding.functions, finding.source);
  return element(kept("finding", 0).value === index + 1 ? "li.finding.marked" : "li.finding", {},
    element("div", {class: `cost ${kind}`}, finding.seconds > 0 ? [element("strong", {}, `~${formats.seconds(finding.seconds)}`),
      `${wholePercent(finding.percent / 100)} of the run`, meter(finding.percent / 100)] : "Costs no time"),
    element("div", {}, element("h3", {}, finding.title),
      element("p.code", {}, pathText(nodes[finding.call_path], 6) + source),
      element("p", {}, finding.evidence),
      element("p", {}, element("b", {}, "Next: "), finding.advice),
      element("p.links", {}, link(`#tree/${finding.call_path}`, "Show in the call tree"),
        hotLines && link(hotLines, "Show its hot lines"), !(hotLines && part === "lines") && link(target, `Open “${parts[part].title}”`))));
}

function topFunctions() {
  const table = findTable("flat", "functions");
  const columns = ["function", "self_seconds", "self_percent", "rank_imbalance_percent"]
    .map(key => table.columns.findIndex(column => column.key === key)).filter(index => index >= 0);
  const rows = tableRows(table).map(row => ({...row, cells: columns.map(index => row.cells[index]), links: []}));
  return card("Top functions", tableView("top", columns.map(index => table.columns[index]), rows.filter(row => row.cells[2] !== null).slice(0, 8), 8),
    element("p.note", {}, `Sums over all threads. ${shareNote(data.tree.countedSeconds, COUNTED)} `, link("#flat", "All functions")));
}

function remarks() {
  const {overhead, job} = data.figures;
  const naming = (functions, meaning) => functions.length > 0 &&
    `${[...new Set(functions.slice(0, 12).map(name => name.replace(/\(.*/, "")))].join(", ")}${
      functions.length > 12 ? " and more" : ""}. ${meaning}`;
  const facts = [["Command", job.command?.join(" ")], ["Date", job.date], ["Measured by", job.creator], ["CPU", job.cpu_model],
    ["Throttled", naming(overhead.throttled, overhead.throttled_are_sampled ? "Their time comes from samples." : "Their time counts as their callers'.")],
    ["Kept from being inlined", naming(overhead.out_of_line, "What that costs is not in the overhead.")],
    ["Hooks", overhead.hooks_precede_optimisation &&
      "They went in before optimisation, and what they kept it from doing is not in the overhead."]];
  return facts.some(([, text]) => text) && card("About this run", factList(facts));
}

function overviewPart() {
  const list = findings.length
    ? [element("ol.findings", {}, findings.map(findingItem)), note("~ marks an estimate.")]
    : data.figures.unmeasured.some(gap => gap.kind !== "symbols")
      ? element("p.fair", {}, "None, but a part of the job was not measured, and flaws may lie there.")
      : element("p.good", {}, "No known flaw costs 5% of the run or more.");
  const gaps = data.figures.unmeasured.map(gap =>
    element("p.card.fair", {}, element("b", {}, "Unmeasured: "), `${gap.what} ${gap.advice}`));
  return [tiles(), ...gaps, ...data.figures.notes.map(text => element("p.card.fair", {}, text)), element("div.columns", {},
    element("div.stack", {}, card("Findings, by the run time that could be won", list), remarks()),
    element("div.stack", {}, timeSplit(), efficiencyCard(), phasesCard(), deviceCard(), topFunctions()))];
}
