// The searchable call tree, beside the flame graph. Only the rows in sight are in the document.
// "#tree/ID" selects a path, and "#tree/find/NAME" the costliest one of a function.
const TREE_ROW = 24, MOST_INDENTS = 20;
const isUsuallyOpen = node => node.total > allSeconds / 5;

function matchingPaths(text, isWholeName) {
  const wanted = text.trim().toLowerCase();
  const fits = data.tree.functions.map(([name, wholeName, source]) => isWholeName ? name === text
    : wanted && [name, wholeName ?? "", source].some(each => each.toLowerCase().includes(wanted)));
  // A root comes last, as a program is often named after its main function.
  return nodes.filter(node => fits[node.functionId]).sort((first, second) => !first.parent - !second.parent || second.total - first.total);
}

function treePart() {
  if (!nodes.length) return [card("Call tree", element("p", {}, "The profile has no call paths."))];
  const searched = kept("find", ""), wholeName = kept("name", ""), toggledIds = kept("toggled", ""), listScroll = kept("list", -1);
  const toggled = new Set(toggledIds.value.match(/\d+/g)?.map(id => nodes[id]).filter(Boolean));
  const isOpen = node => isUsuallyOpen(node) !== toggled.has(node);
  const setOpen = (node, open) => open === isUsuallyOpen(node) || !node.children.length ? toggled.delete(node) : toggled.add(node);
  const state = {selected: null, matches: new Set()};
  let rows = [], found = [];

  const rowHolder = element("div", {role: "none"});
  const list = element("div.tree", {role: "tree", tabindex: 0, "aria-label": "Call tree", onkeydown: onKey, onscroll() {
    if (list.isConnected) listScroll.value = Math.round(list.scrollTop);
    showRows();
  }}, rowHolder);
  const flame = flameGraph(state, select), spread = spreadPanel();
  const count = element("span.note", {id: "matches", role: "status"});
  const search = element("input", {type: "search", id: "search", placeholder: "Search functions and files (/)", size: 26,
    "aria-label": "Search functions and files",
    oninput() {
      wholeName.value = "";
      searched.value = search.value;
      find();
      reveal(found[0] ?? state.selected);
    },
    onkeydown(event) {
      if (event.key === "Enter" && found.length) reveal(found.at((found.indexOf(state.selected) + (event.shiftKey ? -1 : 1)) % found.length));
    }});

  function listRows() {
    rows = [];
    for (const pending = [...roots].reverse(); pending.length;) {
      const node = pending.pop();
      rows.push(node);
      for (let index = isOpen(node) ? node.children.length : 0; index--;) pending.push(node.children[index]);
    }
    rowHolder.style.height = `${rows.length * TREE_ROW}px`;
  }

  function rowElement(node, index) {
    const value = text => element("span.value", {}, text);
    const time = seconds => value((node.isEstimated ? "~" : "") + formats.seconds(seconds));
    return element(state.matches.has(node) ? "div.row.match" : "div.row", {role: "treeitem", id: `path-${node.id}`,
      "aria-level": node.depth + 1, "aria-selected": node === state.selected, "aria-expanded": node.children.length ? isOpen(node) : null,
      style: {top: `${index * TREE_ROW}px`},
      onclick: event => select(node, isOpen(node) !== (event.target.className === "toggle" || node === state.selected))},
    time(node.total), value(totalShare(node)), time(node.self), value(selfShare(node)),
    element("span.toggle", {"aria-hidden": true, style: {marginLeft: `${10 * Math.min(node.depth, MOST_INDENTS)}px`}},
      node.children.length > 0 && (isOpen(node) ? "▾" : "▸")),
    node.depth > MOST_INDENTS && element("span.level", {title: "Level"}, node.depth + 1),
    swatch(node.share), element("span.name", {}, node.name));
  }

  function showRows() {
    const first = Math.max(0, Math.floor(list.scrollTop / TREE_ROW) - 4);
    fill(rowHolder, rows.slice(first, first + 32).map((node, index) => rowElement(node, first + index)));
  }

  function select(node, open = isOpen(node)) {
    state.selected = node;
    setOpen(node, open);
    for (let above = node.parent; above; above = above.parent) setOpen(above, true);
    listRows();
    const top = rows.indexOf(node) * TREE_ROW;
    list.scrollTop = clamp(list.scrollTop, top + 2 * TREE_ROW - list.clientHeight, top);
    list.setAttribute("aria-activedescendant", `path-${node.id}`);
    showRows();
    flame.follow();
    spread.show(node);
    address.path = [node.id];
    toggledIds.value = [...toggled].map(each => each.id).join(".");
    listScroll.value = Math.round(list.scrollTop);
  }

  /** Selects a path, and brings its row into the window. */
  function reveal(node, open) {
    select(node, open);
    document.getElementById(`path-${node.id}`).scrollIntoView({block: "nearest"});
  }

  function onKey(event) {
    const node = state.selected, page = Math.max(1, Math.floor(list.clientHeight / TREE_ROW) - 1);
    const step = {ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity}[event.key];
    if (hasModifier(event)) return;
    if (step) reveal(rows[clamp(rows.indexOf(node) + step, 0, rows.length - 1)]);
    else if (event.key === "ArrowRight") isOpen(node) ? reveal(node.children[0] ?? node) : reveal(node, true);
    else if (event.key === "ArrowLeft") isOpen(node) && node.children.length ? reveal(node, false) : reveal(node.parent ?? node);
    else if (event.key === "Enter" || event.key === "Escape") {
      flame.zoom(event.key === "Enter" ? node : null);
      reveal(node);
    } else return;
    event.preventDefault();
  }

  function find() {
    found = matchingPaths(search.value, wholeName.value !== "");
    state.matches = new Set(found);
    const self = found.reduce((sum, node) => sum + node.countedSelf, 0);
    count.textContent = !search.value.trim() ? "" : !found.length ? "No match"
      : `${counted(found.length, "path")}, ${shareText(self)} self time${found.length > 1 ? "; Enter goes on" : ""}`;
  }

  function onShown() {
    const [first, name] = address.path, scroll = listScroll.value;
    if (first === "find" && name) wholeName.value = name.replace(/ \((throttled|inlined)\)$/, "");
    search.value = wholeName.value || searched.value;
    find();
    const named = /^\d+$/.test(first) ? nodes[first] : undefined;
    const node = named ?? found[0] ?? nodes[findings[0]?.call_path] ?? nodes.reduce((best, each) => each.self > best.self ? each : best);
    // A link opens its path. An address that was left here says itself what is open.
    select(node, scroll < 0 || isOpen(node));
    if (scroll >= 0) list.scrollTop = scroll;
    listScroll.value = Math.round(list.scrollTop);
    showRows();
    if (first) list.focus({preventScroll: true});
  }

  const head = element("div.row.head", {"aria-hidden": true},
    ["Total", "Share", "Self", "Share"].map(title => element("span.value", {}, title)), element("span.toggle"), "Function");
  return Object.assign([
    card(null, tools("Flame graph", element("span.note", {}, "Paths narrower than a pixel appear as you zoom"), flame.buttons), flame.view,
      note(data.figures.job.creator?.startsWith("instr") && nodes.some(isRecursive) &&
        "instr's profiles fold a deep recursion: its deeper visits count side by side at the last level. A trace's timeline has every level.")),
    element("div.columns", {},
      card(null, tools("Call tree", count, search), head, list,
        note(`Sums over all threads; ~ marks what samples found. ${shareNote(data.tree.countedSeconds, COUNTED)}`),
        note("Arrow keys move, open and close; Enter zooms the flame graph and Escape undoes that."),
        note(data.tree.leftOut > 0 && `The page leaves out the ${counted(data.tree.leftOut, "cheapest call path")}; --under NAME shows a subtree in full.`)),
      spread.view)], {onShown});
}
