// The talk box: who speaks, the draft, and sending each turn once.
const box = $("#say textarea");
const SOMEONE_NEW = "null"; // An option's value is its speaker, as JSON.
const queues = new Map(); // from a being's id to its last turn's end

async function openTalk() {
  const { id, facts } = state;
  setDraft(kept.get("draft", id));
  drawTurns();
  $("#said").scrollTop = $("#said").scrollHeight;
  if (facts.upstream) showModels();
  if (!facts.has_card || turnsOf(id).length) return;
  const { greetings } = await askBeing(id, "/card").then((response) => response.json(), () => ({}));
  if (greetings?.[0] && !turnsOf(id).length) keepTurns(id, [newTurn({ kind: "greeting", answer: greetings[0], done: true })]);
}

function showChoices() {
  const select = $("#speaker"), { speakers, upstream } = state.facts;
  $("#talk").classList.toggle("has-model", Boolean(upstream));
  const options = speakers.map((name) => new Option(name || WORDS.the_user, JSON.stringify(name)));
  options.push(new Option(WORDS.someone_new, SOMEONE_NEW));
  const values = (all) => [...all].map(({ value }) => value).sort().join();
  if (values(options) === values(select.options)) return;
  const chosen = select.value === SOMEONE_NEW && speakers.includes(speaker()) ? JSON.stringify(speaker()) : select.value;
  select.replaceChildren(...options);
  if (options.some(({ value }) => value === chosen)) select.value = chosen;
  $("#newcomer").hidden = select.value !== SOMEONE_NEW;
  if ($("#newcomer").hidden) $("#newcomer").value = "";
}

const speaker = () => JSON.parse($("#speaker").value) ?? $("#newcomer").value.trim();

function setDraft(text) {
  box.value = text;
  kept.set("draft", state.id, text);
}

function hint(text = "", place = box) {
  $("#hint").textContent = text;
  if (text) place.focus();
}

// Returns whether the text was taken.
function say(text, card) {
  const { id, facts } = state, kind = /^[/／]/.test(text) ? "command" : "message";
  const name = text.slice(1).trim();
  if (kind === "command" && !facts.has_card) return hint(WORDS.no_card);
  if (kind === "command" && facts.need_text.includes(name.toLowerCase())) {
    setDraft(`/${name} `);
    return hint(fill(WORDS.needs_text, `/${name}`));
  }
  if (kind === "message" && $("#speaker").value === SOMEONE_NEW && !speaker()) return hint(WORDS.needs_name, $("#newcomer"));
  hint();
  // The same words after a failure are that turn again, which the server may have applied.
  const last = turnsOf(id).at(-1), isRetry = last?.text === text && last.speaker === speaker() && !last.done && !underWay.has(last);
  send(id, isRetry ? last : newTurn({ kind, text, card, speaker: speaker() }), facts);
  $("#said").scrollTop = $("#said").scrollHeight;
  return true;
}

// Turns go in order, each after the answer to the one before.
function send(id, turn, facts) {
  underWay.add(Object.assign(turn, { answer: "", failure: undefined }));
  keepTurns(id, [...turnsOf(id).filter((one) => one !== turn), turn]);
  queues.set(id, Promise.resolve(queues.get(id)).then(() => deliver(id, turn, facts)));
  return queues.get(id);
}

async function deliver(id, turn, { upstream }) {
  const isWanted = () => turnsOf(id).includes(turn); // It may have been cleared or erased meanwhile.
  try {
    if (!isWanted()) return;
    if (turn.kind === "command") await runCommand(id, turn);
    if (!upstream) await askLine(id, turn);
    else if (turn.kind !== "command") await askModel(id, turn, upstream);
    turn.done = true;
  } catch (error) {
    turn.failure = causeOf(error);
    if (isWanted() && turn.text && !turn.answer && !kept.get("draft", id)) kept.set("draft", id, turn.text);
    if (id === state.id) box.value ||= kept.get("draft", id);
  } finally {
    underWay.delete(turn);
  }
  keepTurns(id);
  refreshAll();
}

async function runCommand(id, turn) {
  const body = { command: turn.text, card_id: turn.card };
  const { error, text } = await post(id, "/tools/dlc_execute", body, { key: `${turn.key}-command`, reasons: { 404: "no_card" } });
  Object.assign(turn, { answer: error || text, refused: Boolean(error) });
}

// With no model, the turn is reported as a host would, and its line is shown.
async function askLine(id, turn) {
  const session = "console", isMessage = turn.kind === "message";
  const events = isMessage ? [{ type: "user_message", text: turn.text, speaker: turn.speaker || null, session }] : [];
  turn.line = (await post(id, "/events", { events, session, prompt: true }, { key: turn.key })).line;
  if (isMessage) await post(id, "/events", { events: [{ type: "turn_end", session }] }, { key: `${turn.key}-end` });
}

onSubmit("#say", () => {
  if (box.value.trim() && say(box.value.trim())) setDraft("");
});
box.addEventListener("input", () => kept.set("draft", state.id, box.value));
box.addEventListener("keydown", (event) => {
  // An input method's Enter only picks a word. Safari tells it by the code alone.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  $("#say").requestSubmit();
});
$("#speaker").addEventListener("change", ({ target }) => {
  $("#newcomer").hidden = target.value !== SOMEONE_NEW;
  $("#newcomer").focus();
});

actions.say = ({ text, card }) => say(text, card);
actions.retry = ({ key }) => {
  const turn = turnsOf(state.id).find((one) => one.key === key);
  if (box.value.trim() === turn.text) setDraft("");
  box.focus();
  send(state.id, turn, state.facts);
};
