// Links between functions, hot lines and findings. A table's row has a subject, {name, source}, if it names a function
// or a line of a file.
function subjectOf(table, index) {
  const [name, source] = table.subjects[index] ?? [];
  return {name, source};
}

/** Samples find the lines of an OpenMP construct in its function. */
const ownerOf = name => name?.match(/^!\$omp .*? in (.+)$/s)?.[1] ?? name;

const treeFunctions = new Set(data.tree.functions.map(([name]) => name));
const functionAddress = name => treeFunctions.has(name) && addressOf("tree", ["find", name]);

const hotLinesTable = findTable("lines", "lines");
const hotLines = hotLinesTable.rows.map((_, index) => subjectOf(hotLinesTable, index));
const hotLinesOf = name => hotLines.filter(line => ownerOf(line.name) === ownerOf(name));

/** Of the line `source` if that is hot, or else of the hottest of these functions; undefined if there is none. */
function hotLinesAddress(names, source) {
  if (source && hotLines.some(line => line.source === source)) return addressOf("lines", [], {source});
  const owners = names.map(ownerOf), line = hotLines.find(each => owners.includes(ownerOf(each.name)));
  return line && addressOf("lines", [], {function: ownerOf(line.name)});
}

/** Whether the address points at a row. */
function isAimedAt({name, source}) {
  return Boolean(source && source === address.state.get("source")) || Boolean(name && ownerOf(name) === address.state.get("function"));
}

/** A flaw is placed in measured code, so it also concerns what only samples found below that. */
const functionsAt = node => [node.functionName, ...node.children.filter(child => child.isEstimated).flatMap(functionsAt)];

const findingsTable = findTable("findings", "findings");
const findings = records(findingsTable).map((finding, index) => {
  const {name, source} = subjectOf(findingsTable, index), node = nodes[finding.call_path];
  return {...finding, source, functions: [name, ...node ? functionsAt(node) : []], address: addressOf("summary", [], {finding: index + 1})};
});

const findingsAbout = ({name, source}, node) => findings.filter(finding => (source && finding.source === source) ||
  (node && finding.call_path === node.id) || (name && finding.functions.some(each => ownerOf(each) === ownerOf(name))));

/** Those beside a row of `table`. */
function linksOf(subject, table) {
  const lines = table !== hotLinesTable && hotLinesAddress(subject.name ? [subject.name] : [], subject.name ? null : subject.source);
  const related = findingsAbout(subject), finding = related.find(each => each.source === subject.source) ?? related[0];
  return [lines && {href: lines, text: "Hot lines"}, finding && {href: finding.address, text: "Finding", title: finding.title}].filter(Boolean);
}
