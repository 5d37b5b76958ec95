// The chat with a model, through the server's proxy.
const TURNS_SENT = 50;
const OPENING = "[Start a new chat]"; // Many models refuse a chat that begins with their own words.
const MODEL_REASONS = { 400: "model_refused", 401: "model_key", 403: "model_key", 404: "model_unknown", 429: "model_busy", 500: "model_refused", 502: "model_away", 503: "model_away", 504: "model_away" };
const streams = new Map(); // from a turn to what stops its answer

async function showModels() {
  const select = $("select#model"), last = kept.get("model");
  if (!select || select.length) return;
  try {
    const { data } = await (await ask("v1/models", { reasons: MODEL_REASONS })).json();
    select.replaceChildren(...data.map(({ id }) => new Option(id, id, false, id === last)));
  } catch {} // Some servers list none, and so the name is typed.
  if (!select.length) select.replaceWith(Object.assign(element("input", ""), { id: "model", value: last, placeholder: WORDS.model_name }));
}

// A speaker's own turns, so that nobody's words reach another's chat. The roles alternate.
function earlierMessages(id, turn) {
  const turns = turnsOf(id), messages = [];
  const counts = (one) => one.answer && one.kind !== "command" && (one.kind === "greeting" || one.speaker === turn.speaker);
  for (const { text, answer } of turns.slice(0, turns.indexOf(turn)).filter(counts).slice(-TURNS_SENT)) {
    if (text || !messages.length) messages.push({ role: "user", content: text ?? OPENING }, { role: "assistant", content: answer });
    else messages.at(-1).content += `\n\n${answer}`;
  }
  return messages;
}

async function systemPrompt(id, turn, earlier) {
  const { instructions, card } = await (await ask("console/instructions", { query: { id } })).json();
  const chat = earlier.map(({ content }) => content).filter((text) => text !== OPENING);
  const { lore } = card && turn.text ? await post(id, "/card/lore", { text: turn.text, chat }) : { lore: [] };
  return { role: "system", content: [instructions, ...lore].join("\n\n") };
}

async function askModel(id, turn, upstream) {
  if (id !== id.trim()) throw new Failure("spaced_id"); // The proxy would trim it, and tell another being.
  const isUrge = turn.kind === "urge", earlier = earlierMessages(id, turn), stop = new AbortController();
  // The proxy passes a task untouched, so an urge's prompt does not count as the user's words.
  const system = upstream === "with-card" && !isUrge ? [] : [await systemPrompt(id, turn, earlier)];
  await showModels();
  const body = {
    model: (turn.model = $("#model").value || "default"),
    messages: [...system, ...earlier, { role: "user", content: isUrge ? turn.line : turn.text }],
    stream: true,
    stream_options: { include_usage: true },
    vagus: isUrge ? { task: "urge" } : { speaker: turn.speaker, key: turn.key },
  };
  streams.set(turn, stop);
  drawTurn(turn);
  try {
    const response = await askBeing(id, "/chat/completions", { method: "POST", body, reasons: MODEL_REASONS, signal: stop.signal });
    if (!isUrge) turn.line = decodeURIComponent(response.headers.get("X-Vagus-Line") ?? "");
    if (!isUrge) refresh(() => noteHeard(id));
    await readAnswer(response, turn).catch((error) => Promise.reject(error.reason ? error : new Failure("cut")));
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    if (!turn.answer) throw new Failure("stopped");
  } finally {
    streams.delete(turn);
  }
}

async function readAnswer(response, turn) {
  let isWhole = false;
  for await (const data of eventsOf(response)) {
    const { choices, error } = data === "[DONE]" ? {} : JSON.parse(data);
    if (error) throw new Failure("model_refused", { detail: error.message ?? error });
    isWhole ||= data === "[DONE]" || Boolean(choices?.[0]?.finish_reason);
    turn.answer = (turn.answer + (choices?.[0]?.delta?.content ?? "")).trimStart();
    drawTurn(turn);
  }
  if (!isWhole || !turn.answer) throw new Failure(turn.answer ? "cut" : "model_silent");
}

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", done = false, value; !done; ) {
    ({ done, value = "\n" } = await reader.read());
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    yield* lines.filter((line) => line.startsWith("data:")).map((line) => line.slice(5).trim()).filter(Boolean);
  }
}

// An urge goes to one caller only. So it is taken only while the last message that the being heard
// is this browser's, and the urges of a service's own users stay theirs.
async function noteHeard(id) {
  refresh(showBeing); // The face moves while the model writes.
  kept.set("heard", id, await (await ask("console/heard", { query: { id } })).text());
}

async function takeUrge() {
  const { id, facts } = state;
  if (!facts?.upstream || kept.get("heard", id) !== facts.heard || underWay.size) return;
  const { urges } = await (await ask("v1/urges/take", { method: "POST", body: { being: id } })).json();
  for (const { prompt, speaker } of urges) {
    const turn = newTurn({ kind: "urge", line: prompt, speaker: speaker ?? "" });
    await send(id, turn, facts);
    if (!turn.answer) await post(id, "/events", { events: [{ type: "urge_undelivered" }] });
  }
}

actions.stop = () => {
  for (const turn of turnsOf(state.id)) streams.get(turn)?.abort();
  $("#say textarea").focus();
};
$("#choices").addEventListener("change", ({ target }) => target.id === "model" && kept.set("model", "", target.value));
