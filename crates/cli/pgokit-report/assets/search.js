// Searching. A text matches if it holds every word of the query, in any letter case.

/** A text as it is compared: `org/tunes`, `org::tunes` and `org.tunes` are the same. */
const searchable = (text) => text.toLowerCase().replace(/\/|::/g, ".");

/** The words of a query. `HSPLorg/tunes/Player;->play()V` gives the class and the method. */
function searchWords(query) {
  const words = query.split(/\s+/).flatMap((word) => {
    const descriptor = /^[HSP]*L([^;()]+);(?:->(.*))?$/.exec(word) ?? /^[HSP]*L([a-z]\w*\/[^;()]*)$/.exec(word);
    return descriptor ? descriptor.slice(1) : [word];
  });
  return words.filter(Boolean).map(searchable);
}

const holdsAll = (text, words) => words.every((word) => text.includes(word));

/** A search box that keeps its text in `state`. Escape empties it. */
function searchBox(title, state, changed) {
  const tell = () => {
    state.set("search", box.value);
    changed();
  };
  const clearOnEscape = (event) => {
    if (event.key !== "Escape") return;
    box.value = "";
    tell();
  };
  const box = html("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": `Search ${title}`,
    value: state.get("search"),
    input: tell,
    keydown: clearOnEscape,
  });
  return box;
}
