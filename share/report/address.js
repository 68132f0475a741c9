// The address, "#part/argument?key=value&key=value", holds all that the reader has chosen. A part is made anew whenever
// an address is opened, so it reads its state with `kept` as it is made, and needs no code to restore it.
const address = {part: "", path: [], state: new URLSearchParams(), hash: null, onWrite: null};

/** What a link leads to within its part. It is scrolled into view, unless the address has a place of its own. */
const CHOSEN = "main .marked, main [aria-selected=true]";

function addressOf(part, path = [], state = {}) {
  const query = new URLSearchParams(state).toString();
  return `#${[part, ...path].map(encodeURIComponent).join("/")}${query && `?${query}`}`;
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function readAddress() {
  const [, place, query] = location.hash.match(/^#?([^?]*)(.*)$/s), [part, ...path] = place.split("/").map(decoded);
  Object.assign(address, {part, path, state: new URLSearchParams(query), hash: location.hash});
}

/** One value of the open part, to be read and set as `.value`. It is a number if `usual` is one, and else a string. */
function kept(key, usual) {
  const {state} = address;
  return {
    get value() {
      const text = state.get(key);
      return !text ? usual : typeof usual !== "number" ? text : Number.isFinite(Number(text)) ? Number(text) : usual;
    },
    set value(value) {
      if (value === usual) state.delete(key);
      else state.set(key, value);
      saveAddress();
    },
  };
}

/** Browsers refuse more than 200 changes of the address in ten seconds, so a long drag is saved less often. */
const addressWrites = [];

function saveAddress() {
  const {dataset} = document.body;
  if ("unsaved" in dataset) return;
  dataset.unsaved = "";
  while (addressWrites[0] < performance.now() - 10000) addressWrites.shift();
  if (addressWrites.length < 100) queueMicrotask(writeAddress);
  else setTimeout(writeAddress, 150);
}

function writeAddress() {
  delete document.body.dataset.unsaved;
  if (location.hash !== address.hash || document.querySelector("[aria-busy=true]")) return; // another place is opening
  if (scrollY >= 1 || document.querySelector(CHOSEN)) address.state.set("scroll", Math.round(scrollY));
  else address.state.delete("scroll");
  const hash = addressOf(address.part, address.path, address.state);
  if (hash === address.hash) return;
  addressWrites.push(performance.now());
  history.replaceState(null, "", hash);
  address.hash = location.hash;
  address.onWrite();
}

/** Buttons of which one is pressed. Gives them, and in `chosen` the index that the address keeps under `key`. */
function choice(key, labels, onChoose) {
  const label = kept(key, labels[0]), result = {chosen: Math.max(0, labels.indexOf(label.value))};
  result.buttons = labels.map((text, index) => button(text, () => {
    result.buttons.forEach((each, other) => each.setAttribute("aria-pressed", other === index));
    result.chosen = index;
    label.value = text;
    onChoose();
  }, {"aria-pressed": index === result.chosen}));
  return result;
}
