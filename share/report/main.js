// The frame: the heading, the theme, and the parts. `make` gives a part's content for the address, once `load` has ended.
const tablesPart = view => () => viewCards(view, 25);
const parts = {
  summary: {title: "Summary", make: overviewPart},
  tree: {title: "Call tree", make: treePart},
  flat: {title: "Functions", make: () => [...viewCards("flat", 25), ...viewCards("libraries", 15)]},
  lines: {title: "Source lines", make: tablesPart("lines")},
  history: {title: "History", make: historyPart},
  ranks: {title: "Ranks and threads", make: ranksPart},
  mpi: {title: "MPI", make: mpiPart},
  openmp: {title: "OpenMP", make: tablesPart("openmp")},
  gpu: {title: "GPU", make: tablesPart("gpu")},
  labels: {title: "Labels", make: tablesPart("labels")},
  io: {title: "I/O", make: tablesPart("io")},
  memory: {title: "Memory", make: tablesPart("memory")},
  counters: {title: "Counters", make: tablesPart("counters")},
  timeline: {title: "Timeline", make: timelinePart, load: loadTimeline},
};
const main = document.getElementById("main");
let knownScroll = 0;

function contentOf(part) {
  if (!part.load) return part.make();
  part.loading ??= part.load().then(loaded => () => part.make(loaded),
    error => () => [card("Not shown", element("p", {}, `This browser could not unpack the data: ${error.message}`))],
  ).then(make => {
    part.makeLoaded = make;
    if (parts[address.part] === part) openPlace();
  });
  return part.makeLoaded?.() ?? [element("p.card", {"aria-busy": true}, "Unpacking…")];
}

/** Makes the part that the address names. Its content may have a function `onShown`, for what needs its size. */
function openPlace() {
  readAddress();
  if (!Object.hasOwn(parts, address.part)) Object.assign(address, {part: "summary", path: []});
  const part = parts[address.part], isAimed = address.path.length > 0 || String(address.state) !== "";
  const scroll = kept("scroll", -1).value, hadFocus = main.contains(document.activeElement);
  for (const each of Object.values(parts)) {
    if (each === part) each.tab.setAttribute("aria-current", "page");
    else each.tab.removeAttribute("aria-current");
  }
  hideTip();
  charts.length = 0;
  const content = contentOf(part);
  fill(main, element("div.stack", {id: `part-${address.part}`}, content));
  if (hadFocus) main.focus({preventScroll: true});
  charts.forEach(each => each.redraw());
  content.onShown?.();
  scrollTo(0, Math.max(0, scroll));
  if (scroll < 0 && isAimed) document.querySelector(CHOSEN)?.scrollIntoView({block: "nearest"});
  knownScroll = scrollY;
  address.onWrite();
}

function setTheme(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  document.getElementById("theme").textContent = isDark ? "Light" : "Dark";
  readPalette();
}

function start() {
  const {job} = data.figures, darkness = matchMedia("(prefers-color-scheme: dark)");
  document.title = `${job.program}: instr report`;
  document.getElementById("program").textContent = job.program;
  const ranks = `${rankCount < job.all_ranks ? `${rankCount} of ` : ""}${counted(job.all_ranks, "rank")}`;
  const size = job.all_ranks === 1 && (hasThreads || !job.has_mpi) ? counted(job.threads, "thread")
    : !hasThreads ? ranks
      : data.layout.length === 1 ? `${ranks} × ${counted(job.threads / rankCount, "thread")}`
        : `${ranks} with ${counted(job.threads, "thread")}`;
  document.getElementById("job").textContent = `${size}${job.devices ? ` and ${counted(job.devices, "device")}` : ""} on ${counted(job.hosts, "host")}${data.subtree && `, under ${data.subtree}`}`;
  Object.assign(document.getElementById("status"), {hidden: data.status === "complete",
    textContent: `Status: ${data.status}. The figures cover only a part of the run.`});
  for (const [name, part] of Object.entries(parts))
    document.getElementById("tabs").append(part.tab = element("a", {href: `#${name}`}, part.title));
  document.getElementById("theme").addEventListener("click", () => setTheme(!document.documentElement.classList.contains("dark")));
  darkness.addEventListener("change", () => setTheme(darkness.matches));
  // A tab leads back to where its part was left.
  address.onWrite = () => parts[address.part].tab.href = addressOf(address.part, address.path, address.state);
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => location.hash !== address.hash && openPlace());
  addEventListener("scroll", () => {
    if (scrollY !== knownScroll) saveAddress();
    knownScroll = scrollY;
  });
  addEventListener("keydown", event => {
    if (event.key !== "/" || hasModifier(event) || event.target.tagName === "INPUT") return;
    event.preventDefault();
    if (address.part !== "tree") {
      location.hash = parts.tree.tab.hash;
      openPlace();
    }
    document.getElementById("search")?.select();
    document.getElementById("search")?.focus();
  });
  setTheme(darkness.matches);
  openPlace();
}

start();
