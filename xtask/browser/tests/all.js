// The tests of the pages, in one process so that they share a browser.
// usage: CHROMIUM=… PGOKIT=… FIXTURES=… SCRATCH=… node [--test-name-pattern=TEXT] tests/all.js
import "./art.js";
import "./flame.js";
import "./instr.js";
import "./jit.js";
import "./layout.js";
import "./optimize.js";
import "./overlap.js";
import "./sample.js";
import "./state.js";
