// What the reader has zoomed, searched, sorted and opened. It is kept in the URL's fragment, so that
// it survives a reload, Back and a copied link: `#1.sort=-2&1.open=0_4&1.4.0.search=parse`.

let settings = new URLSearchParams(location.hash.slice(1));
let lastChanged = null;

/** Reads the URL again, after Back or Forward. */
function reloadSettings() {
  settings = new URLSearchParams(location.hash.slice(1));
  lastChanged = null;
}

/** The settings whose names start with `prefix`: those of the page, or of one section. */
function stateOf(prefix) {
  const get = (name) => settings.get(prefix + name) ?? "";
  const set = (name, value) => {
    const key = prefix + name;
    if (get(name) === String(value)) return;
    if (value === "") settings.delete(key);
    else settings.set(key, value);
    // Typing a word is one step for Back, not one for each letter.
    const isTyping = name === "search" && lastChanged === key;
    lastChanged = key;
    history[isTyping ? "replaceState" : "pushState"](null, "", `#${settings}`);
  };
  return { get, set, within: (name) => stateOf(`${prefix}${name}.`) };
}
