// The tables of the views: sortable, and linked to the call tree, the hot lines and the findings.

/** By view: what its column "Share" is of. Only shares of the call tree's total keep that title. */
const shareTotals = {
  flat: {what: COUNTED},
  mpi: {what: COUNTED},
  lines: {title: "Of samples", what: "the CPU time that samples found"},
  libraries: {title: "Of samples", what: "the time that samples found, on and off the CPU"},
  gpu: {title: "Of kernels", what: "the time of all kernels"},
};

const isShare = column => column.title === "Share";
const holdsText = column => column.type === "text" || column.type === "path";
const risesFirst = column => holdsText(column) || column.type === "index";

function tableRows(table) {
  return table.rows.map((cells, index) => {
    const subject = subjectOf(table, index);
    return {cells, isEstimate: cells[table.columns.length], subject, links: table.subjects[index] ? linksOf(subject, table) : []};
  });
}

function tableCell(column, value, {isEstimate, subject}) {
  if (column.type === "path") {
    const node = nodes[value];
    return element("td.text", {}, node && element("a", {href: `#tree/${value}`, title: pathText(node, 64)}, pathText(node, 3)));
  }
  const href = ["function", "sampled_function"].includes(column.key) && functionAddress(subject.name);
  if (column.type === "text") return element(column.key === "code" ? "td.text.code" : "td.text", {}, href ? link(href, value) : value);
  const bar = `linear-gradient(to left, var(--selected) ${value}%, transparent ${value}%)`;
  const mark = isEstimate && column.type === "seconds" && !column.isEstimate ? "~" : "";
  return element("td", isShare(column) && value !== null ? {style: {background: bar}} : {}, value !== null && mark + formats[column.type](value));
}

const collator = new Intl.Collator("en", {numeric: true});

/** Rows without a value come last either way. */
function rowOrder(columns, {index, rises}) {
  const column = columns[index], key = ({cells}) => (column.type === "path" ? nodes[cells[index]] && pathText(nodes[cells[index]], 3) : cells[index]) ?? null;
  const compare = holdsText(column) ? collator.compare : (first, second) => first - second;
  return (...rows) => {
    const [first, second] = rows.map(key);
    return first === null || second === null ? (first === null) - (second === null) : compare(first, second) * (rises ? 1 : -1);
  };
}

/** The order in which the rows came, if that is by their first column of numbers. */
function givenSort(columns, rows) {
  const index = columns.findIndex(column => !holdsText(column));
  if (index < 0 || rows.length < 2) return null;
  const sort = {index, rises: risesFirst(columns[index])}, order = rowOrder(columns, sort);
  return rows.every((row, at) => !at || order(rows[at - 1], row) <= 0) ? sort : null;
}

/** The address keeps "sort.KEY=COLUMN.up" or ".down", and "rows.KEY". Marked rows that would be out of sight come first. */
function tableView(key, columns, rows, usualCount, isMarked = row => isAimedAt(row.subject)) {
  const sortText = kept(`sort.${key}`, ""), count = kept(`rows.${key}`, usualCount);
  const hasLinks = rows.some(row => row.links.length), body = element("tbody");
  const more = button("", () => show(count.value += 100), {class: "more"});
  let sort;
  const heads = columns.map((column, index) => element(holdsText(column) ? "th.text" : "th", {scope: "col"},
    button((column.isEstimate ? "~" : "") + (column.shownTitle ?? column.title), () => {
      sortText.value = `${column.key}.${(sort?.index === index ? !sort.rises : risesFirst(column)) ? "up" : "down"}`;
      show();
    })));

  function show() {
    const [, columnKey, direction] = sortText.value.match(/^(.*)\.(up|down)$/s) ?? [], shown = Math.max(usualCount, Math.floor(count.value));
    const index = columns.findIndex(column => column.key === columnKey);
    const ordered = index >= 0 ? [...rows].sort(rowOrder(columns, {index, rises: direction === "up"}))
      : rows.slice(shown).some(isMarked) ? [...rows.filter(isMarked), ...rows.filter(row => !isMarked(row))] : rows;
    sort = index >= 0 ? {index, rises: direction === "up"} : givenSort(columns, ordered);
    heads.forEach(head => head.removeAttribute("aria-sort"));
    heads[sort?.index]?.setAttribute("aria-sort", sort.rises ? "ascending" : "descending");
    fill(body, ordered.slice(0, shown).map(row => element(isMarked(row) ? "tr.marked" : "tr", {},
      columns.map((column, at) => tableCell(column, row.cells[at], row)),
      hasLinks && element("td.links", {}, row.links.map(({href, text, title}) => element("a", {href, title: title ?? null}, text))))));
    more.hidden = shown >= rows.length;
    more.textContent = `Show more (${formats.count(rows.length - shown)} left)`;
  }

  show();
  const head = element("tr", {}, heads, hasLinks && element("th.text", {scope: "col"}, "See also"));
  return [element("div.scroll", {}, element("table", {}, element("thead", {}, head), body)), more];
}

/** Names the total of a table's shares, which follow their times. */
function totalNote(view, {columns, rows}) {
  const index = columns.findIndex(isShare), row = rows.find(cells => cells[index] > 0);
  if (!shareTotals[view] || !row || columns[index - 1]?.type !== "seconds") return null;
  return note(shareNote(view === "flat" ? data.tree.countedSeconds : 100 * row[index - 1] / row[index], shareTotals[view].what));
}

function tableCard(view, table, usualCount, isMarked) {
  const columns = table.columns.map(column => ({...column, shownTitle: isShare(column) ? shareTotals[view]?.title : null}));
  return table.rows.length > 0 && card(table.title, tableView(table.key, columns, tableRows(table), usualCount, isMarked),
    totalNote(view, table), note(table.note),
    note(table.rowsCut > 0 && `The page leaves out ${counted(table.rowsCut, "more row")}; instr-report --csv has all.`));
}

function viewCards(view, usualCount) {
  const {tables, missing} = data.views[view];
  const cards = tables.map(table => tableCard(view, table, usualCount)).filter(Boolean);
  if (missing || !cards.length) cards.push(card("Not recorded", element("p", {}, missing ?? "There is nothing of this kind to show.")));
  return cards;
}
