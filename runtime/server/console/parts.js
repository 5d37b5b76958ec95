// Fetches the parts that the server draws, and keeps them fresh.
const BEAT = 1500; // milliseconds. Values drift with no event to announce it, so they are polled.
const LIST_EVERY = 4, MEMORIES_EVERY = 10, CURVES_EVERY = 40; // beats
const SILENCE = 3000; // milliseconds, after which the server counts as away

// Returns false if a later request for the same part has overtaken this one.
async function load(part, query, put = morph) {
  const mine = (state.loads[part] = Symbol());
  const template = document.createElement("template");
  try {
    const response = await ask(`console/${part}`, { query: { ...query, lang: document.documentElement.lang } });
    template.innerHTML = await response.text();
  } catch (error) {
    if (mine === state.loads[part]) throw error;
  }
  if (mine !== state.loads[part]) return false;
  for (const fresh of [...template.content.children]) put(document.getElementById(fresh.id), fresh);
  return true;
}

const replace = (old, fresh) => old.replaceWith(fresh);

async function showList() {
  await load("list", { text: $("#find input").value.trim(), after: state.after });
  markCurrent();
}

function markCurrent() {
  for (const link of document.querySelectorAll("#list a")) link.ariaCurrent = link.dataset.id === state.id ? "page" : null;
}

async function showBeing() {
  try {
    if (!state.id || !(await load("being", { id: state.id }))) return;
  } catch (error) {
    if (error.status === 404) $("#being").hidden = true;
    if (error.status && error.status !== 401) morph($("#trouble > div"), told(error));
    $("#trouble").hidden = !error.status || error.status === 401;
    return;
  }
  const isNew = !state.facts;
  state.facts = JSON.parse($("#portrait").dataset.facts);
  $("#being").hidden = false;
  $("#trouble").hidden = true;
  showChoices();
  if (isNew) openTalk();
}

async function showMemories() {
  if (state.id) await load("memories", { id: state.id, text: $("#recall input").value.trim() });
}

async function showCurves() {
  if (!state.id || $("#charts:focus-within")) return;
  if ((await load("curves", { id: state.id, days: state.days }, replace)) && $("#charts")) followPointer();
}

// `names` are the values that the reader went through, of which the last is shown.
async function showWhy(names) {
  try {
    if (!(await load("why", { id: state.id, name: names.at(-1) }, replace))) return;
  } catch (error) {
    $("#reasons").replaceChildren(element("div", "problem", told(error)));
  }
  state.whys = names;
  $("#why [data-act=back]").hidden = names.length < 2;
  if (!$("#why").open) $("#why").showModal();
  $("#why-title")?.focus();
}

// A part that fails stays as it was. `pulse` tells the reader why.
const refresh = (...parts) => Promise.allSettled(parts.map((show) => show()));
const refreshAll = () => refresh(showBeing, showList, showMemories, showCurves);
const isWatched = () => !document.hidden && document.body.dataset.view !== "locked";

async function beat() {
  if (isWatched()) {
    const every = (beats, show) => (state.beat % beats ? [] : [show]);
    state.beat++;
    const searching = $("#find input").value ? 5 : 1; // A search may read every id.
    await refresh(showBeing, ...every(LIST_EVERY * searching, showList), ...every(MEMORIES_EVERY, showMemories), ...every(CURVES_EVERY, showCurves));
    refresh(takeUrge);
  }
  setTimeout(beat, BEAT);
}

// Asks for next to nothing, so that a slow part is not taken for an outage, nor hides one.
async function pulse() {
  if (isWatched()) {
    const { classList } = document.body, timer = setTimeout(() => classList.add("away"), SILENCE);
    const isUp = await ask("v1/beings", { query: { limit: 1 } }).then(() => true, ({ status }) => status < 500);
    clearTimeout(timer);
    if (isUp && classList.contains("away")) refreshAll();
    classList.toggle("away", !isUp);
  }
  setTimeout(pulse, BEAT);
}

document.addEventListener("click", ({ target }) => {
  const name = target.closest("[data-why]")?.dataset.why;
  if (name) showWhy($("#why").open ? [...state.whys, name] : [name]);
});

actions.back = () => showWhy(state.whys.slice(0, -1));
actions.days = ({ days }, button) => {
  state.days = days;
  for (const one of $("#days").children) one.ariaPressed = one === button;
  refresh(showCurves);
};
