// The talk with each being, which only this browser keeps, and how it is drawn.
//
// A turn has a `key` and a `kind`: message, command, greeting or urge. It may have the user's
// `text`, its `speaker`, the `line` that the model got, the `answer`, and the cause of its
// `failure`. It is `done` once the server has answered in full.
const histories = new Map();
const underWay = new Set(); // turns

function turnsOf(id) {
  if (!histories.has(id)) histories.set(id, JSON.parse(kept.get("talk", id) || "[]"));
  return histories.get(id);
}

function keepTurns(id, turns = turnsOf(id)) {
  histories.set(id, turns);
  kept.set("talk", id, turns.length && JSON.stringify(turns));
  if (id === state.id) drawTurns();
}

function dropTalk(id) {
  keepTurns(id, []);
  for (const name of ["draft", "heard"]) kept.set(name, id);
}

// `crypto.randomUUID` is missing from a page that came over plain HTTP.
const newTurn = (fields) => ({ key: `console-${crypto.getRandomValues(new Uint32Array(3)).join("-")}`, ...fields });

function drawTurns() {
  keepingEnd(() => morph($("#turns"), Object.assign(element("div", "", ...turnsOf(state.id).map(drawn)), { id: "turns" })));
}

function drawTurn(turn) {
  const old = document.getElementById(turn.key);
  if (old) keepingEnd(() => morph(old, drawn(turn)));
}

// Follows the talk, unless the reader has scrolled back.
function keepingEnd(draw) {
  const log = $("#said"), follows = log.scrollHeight - log.scrollTop - log.clientHeight < 60;
  draw();
  log.ariaBusy = turnsOf(state.id).some((turn) => underWay.has(turn)); // A screen reader waits for the whole answer.
  $("#say [data-act=stop]").hidden = !turnsOf(state.id).some((turn) => streams.has(turn));
  if (follows) log.scrollTop = log.scrollHeight;
}

function drawn(turn) {
  const isWaiting = underWay.has(turn), bubble = (kind, text) => text && Object.assign(element("p", kind, text), { dir: "auto" });
  const parts = [
    turn.kind === "urge" && element("small", "first", WORDS.wrote_first),
    turn.kind === "message" && turn.speaker && element("small", "who", turn.speaker),
    bubble("yours", turn.text),
    bubble(turn.refused ? "story refused" : turn.kind === "command" ? "story" : "theirs", turn.answer),
    turn.line !== undefined && (turn.done || turn.answer) && drawnLine(turn),
    isWaiting && !turn.answer && element("p", "waiting", element("i", ""), element("i", ""), element("i", ""), element("span", "unseen", WORDS.waiting)),
    !isWaiting && !turn.done && drawnFailure(turn),
  ];
  return Object.assign(element("div", "turn", ...parts), { id: turn.key });
}

function drawnLine({ line, model }) {
  if (!line) return element("small", "gets", WORDS.no_line);
  if (!model) return element("div", "gets", element("small", "", WORDS.model_gets), element("code", "", line));
  return element("details", "gets", element("summary", "", WORDS.model_got), element("code", "", line));
}

function drawnFailure({ key, failure = {} }) {
  const retry = Object.assign(element("button", "chip", WORDS.retry), { type: "button" });
  Object.assign(retry.dataset, { act: "retry", key });
  return element("div", "problem", told(failure), retry);
}

// Another tab has written. What this one has under way is kept.
addEventListener("storage", ({ key }) => {
  for (const [id, turns] of [...histories].filter(([id]) => key === kept.key("talk", id))) {
    const ours = turns.filter((turn) => underWay.has(turn));
    histories.delete(id);
    histories.set(id, [...turnsOf(id).filter((turn) => !ours.some(({ key }) => key === turn.key)), ...ours]);
    if (id === state.id) drawTurns();
  }
});
