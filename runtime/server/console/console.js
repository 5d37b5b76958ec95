// The server draws each part as HTML, with all text escaped. This fetches the parts, keeps them
// fresh, and calls the public routes. What it writes itself is only ever set as text.
const $ = (selector) => document.querySelector(selector);
const ROOT = location.origin + location.pathname.replace(/\/?$/, "/");
const TOKEN = `vagus.token ${ROOT}`;
const BEAT = 1500; // milliseconds. Values drift with no event to announce it, so they are polled.
const LIST_EVERY = 4, CURVES_EVERY = 40; // beats
const state = { id: "", after: "", days: 3, beat: 0, turns: {} };

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function ask(path, { method = "GET", body, query } = {}) {
  const token = localStorage.getItem(TOKEN);
  const response = await fetch(ROOT + path + (query ? `?${new URLSearchParams(query)}` : ""), {
    method,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(20_000),
  });
  if (response.status === 401) lock(token);
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

const route = (id, rest = "") => `v1/beings/${encodeURIComponent(id)}${rest}`;
const post = async (id, rest, body) => (await ask(route(id, rest), { method: "POST", body })).json();
const told = (error) => (error instanceof Refusal ? error.message : $("#said").dataset.unsent);

function complain(place, message) {
  place.hidden = !message;
  place.textContent = message;
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Parts

// Changes only what differs, so that focus and selection stay, and bars glide.
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const [olds, news] = [[...old.childNodes], [...fresh.childNodes]];
  news.forEach((child, index) => (olds[index] ? morph(olds[index], child) : old.append(child)));
  olds.slice(news.length).forEach((child) => child.remove());
}

// Returns false if a later request for the same part has overtaken this one.
async function load(part, query, put = morph) {
  const turn = (state.turns[part] = Symbol());
  const template = document.createElement("template");
  try {
    const response = await ask(`console/${part}`, { query: { ...query, lang: document.documentElement.lang } });
    template.innerHTML = await response.text();
  } catch (error) {
    if (turn === state.turns[part]) throw error;
  }
  if (turn !== state.turns[part]) return false;
  for (const fresh of [...template.content.children]) put(document.getElementById(fresh.id), fresh);
  return true;
}

async function showList() {
  await load("list", { prefix: $("#find input").value, after: state.after });
  markCurrent();
}

function markCurrent() {
  for (const link of document.querySelectorAll("#list a")) link.ariaCurrent = link.dataset.id === state.id ? "page" : null;
}

async function showBeing() {
  try {
    if (!state.id || !(await load("being", { id: state.id }))) return;
    $("#being").hidden = false;
    complain($("#trouble"), "");
  } catch (error) {
    if (error instanceof Refusal && error.status !== 401) complain($("#trouble"), error.message);
    if (error.status === 404) $("#being").hidden = true;
    throw error;
  }
}

async function showCurves() {
  if (!state.id) return;
  const drawn = await load("curves", { id: state.id, days: state.days }, (old, fresh) => old.replaceWith(fresh));
  if (drawn && $("#charts")) followPointer();
}

async function showWhy(name) {
  try {
    if (!(await load("why", { id: state.id, name }))) return;
  } catch (error) {
    $("#reasons").replaceChildren(element("p", "problem", told(error)));
  }
  $("#why").showModal();
}

// Shows whether the server answers. After an outage, the next beat fetches everything.
async function refresh(...parts) {
  const failures = (await Promise.allSettled(parts.map((show) => show()))).map(({ reason }) => reason);
  const away = failures.some((error) => error && !(error.status < 500));
  document.body.classList.toggle("away", away);
  if (away) state.beat = 0;
  if (document.body.dataset.view === "none") document.body.dataset.view = state.id ? "being" : "home";
}

async function beat() {
  if (!document.hidden && document.body.dataset.view !== "locked") {
    const count = state.beat++;
    await refresh(showBeing, ...(count % LIST_EVERY ? [] : [showList]), ...(count % CURVES_EVERY ? [] : [showCurves]));
  }
  setTimeout(beat, BEAT);
}

function navigate() {
  try {
    state.id = decodeURIComponent(location.hash.slice(1));
  } catch {
    state.id = location.hash.slice(1); // typed by hand, with a bare %
  }
  Object.assign(state, { turns: { list: state.turns.list }, beat: 1 });
  if (document.body.dataset.view !== "none") document.body.dataset.view = state.id ? "being" : "home";
  document.title = [state.id, "Vagus"].filter(Boolean).join(" · ");
  $("#being").hidden = $("#trouble").hidden = true;
  $("#forget").hidden = !localStorage.getItem(TOKEN);
  for (const stale of [$("#said"), $("#drawing")]) stale.replaceChildren();
  $("#why").close();
  markCurrent();
  const token = $("#forget").hidden ? "" : `  -H "Authorization: Bearer $VAGUS_TOKEN" \\\n`;
  const body = '{"events": [{"type": "user_message", "text": "Hi!"}], "prompt": true}';
  $("#curl").textContent = `curl ${ROOT}${route("user-1", "/events")} \\\n${token}  -d '${body}'`;
  return refresh(showBeing, showList, showCurves);
}

// Actions

function lock(refused) {
  if (refused !== localStorage.getItem(TOKEN)) return; // an answer to an earlier attempt
  localStorage.removeItem(TOKEN);
  document.body.dataset.view = "locked";
  $("#forget").hidden = true;
  $("#unlock .problem").hidden = !refused;
  $("#unlock input").focus();
}

async function say(text, card) {
  const { id } = state, log = $("#said"), session = "console";
  const turn = element("div", "turn", element("p", "yours", text));
  log.append(turn);
  try {
    const isCommand = /^[/／]/.test(text);
    if (isCommand) {
      const result = await post(id, "/tools/dlc_execute", { command: text, card_id: card });
      if (result.error || result.text) turn.append(element("p", result.error ? "problem" : "story", result.error || result.text));
    }
    const events = isCommand ? [] : [{ type: "user_message", text, session }];
    const { line } = await post(id, "/events", { events, session, prompt: true });
    const gets = line ? [element("small", "", log.dataset.gets), element("code", "", line)] : [element("small", "", log.dataset.noLine)];
    turn.append(element("p", "gets", ...gets));
    if (!isCommand) await post(id, "/events", { events: [{ type: "turn_end", session }] });
  } catch (error) {
    turn.append(element("p", "problem", told(error)));
  }
  log.scrollTop = log.scrollHeight;
  await refresh(showBeing, showList, showCurves);
}

function onSubmit(form, act) {
  $(form).addEventListener("submit", (event) => {
    event.preventDefault();
    act(event.target.elements);
  });
}

onSubmit("#unlock", ({ token }) => {
  localStorage.setItem(TOKEN, token.value.trim());
  token.value = "";
  document.body.dataset.view = "none";
  navigate();
});
onSubmit("#say", ({ text }) => {
  if (text.value.trim()) say(text.value.trim());
  text.value = "";
});
onSubmit("#find", async () => {
  await refresh(showList);
  $("#list a")?.click();
});
onSubmit("#make", async ({ being, profile }) => {
  try {
    const { ids } = await (await ask("v1/beings", { query: { prefix: being.value, limit: 1 } })).json();
    // One that exists is opened, and keeps its settings.
    if (ids[0] !== being.value) await ask(route(being.value), { method: "PATCH", body: { profile: profile.value || null } });
    complain($("#make .problem"), "");
    location.hash = encodeURIComponent(being.value);
  } catch (error) {
    complain($("#make .problem"), told(error));
  }
});

$("#find input").addEventListener("input", () => {
  state.after = "";
  refresh(showList);
});

document.addEventListener("click", ({ target }) => {
  if (target === $("#why")) return target.close(); // its backdrop
  const button = target.closest("button");
  const { why, say: text, card, days, after } = button?.dataset ?? {};
  if (why) showWhy(why);
  if (text) say(text, card);
  if (days) {
    state.days = days;
    for (const one of $("#days").children) one.ariaPressed = one === button;
    refresh(showCurves);
  }
  if (after !== undefined) {
    state.after = after;
    refresh(showList).then(() => $("#list a")?.focus());
  }
  if (button?.id === "language") location.search = `lang=${button.lang}`;
  if (button?.id === "forget") {
    localStorage.removeItem(TOKEN);
    location.reload();
  }
});

document.addEventListener("keydown", (event) => {
  const stops = [...document.querySelectorAll("#find input, #list a")];
  const [at, step] = [stops.indexOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  const finds = event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("input, select");
  const next = finds ? stops[0] : at >= 0 && stops[at + step];
  if (next) {
    event.preventDefault();
    next.focus();
  }
});

addEventListener("hashchange", () => {
  navigate();
  scrollTo(0, 0);
  if (state.id) $("main").focus({ preventScroll: true });
});
navigate().then(() => setTimeout(beat, BEAT));
