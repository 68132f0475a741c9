// The call paths of the profile, as `nodes` and their `roots`, and the total that their shares are of.
const nodes = data.tree.paths.map(([parent, functionId, share, total, self, visits, selfSpread, totalSpread, ownName,
  isEstimated, accounts, secondsEach, countedTotal, countedSelf], id) => {
  const [functionName, wholeName, source, isThrottled] = data.tree.functions[functionId];
  return {id, parent, functionId, share, total, self, visits, selfSpread, totalSpread: totalSpread ?? selfSpread, functionName,
    name: ownName ?? functionName, wholeName, source, isThrottled, isEstimated, accounts, secondsEach, countedTotal, countedSelf, children: []};
});
const roots = [];
for (const node of nodes) {
  node.parent = nodes[node.parent];
  node.depth = node.parent ? node.parent.depth + 1 : 0;
  (node.parent?.children ?? roots).push(node);
}
for (const siblings of [roots, ...nodes.map(node => node.children)]) siblings.sort((first, second) => second.total - first.total);
const allSeconds = roots.reduce((sum, root) => sum + root.total, 0) || 1;

const COUNTED = `all threads' time without idling${data.figures.job.has_mpi ? " and MPI's start and end" : ""}`;
const shareNote = (seconds, what) => `Shares are of ${formats.seconds(seconds)}: ${what}.`;
const shareText = seconds => formats.percent(100 * seconds / (data.tree.countedSeconds || 1));

/** Nothing for time that is no part of the total. */
const totalShare = node => node.total > 0 && !node.countedTotal ? "" : shareText(node.countedTotal);
const selfShare = node => node.self > 0 && !node.countedSelf ? "" : shareText(node.countedSelf);

function isRecursive(node) {
  let above = node.parent;
  while (above && above.functionId !== node.functionId) above = above.parent;
  return Boolean(above);
}

/** The last `most` names of a path. */
function pathText(node, most) {
  const names = [];
  for (; node && (node.parent || !names.length) && names.length < most; node = node.parent) names.unshift(node.name);
  return (node?.parent ? "… › " : "") + names.join(" › ");
}
