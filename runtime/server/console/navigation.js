// The URL, the token, the search and the keys. It comes last, and starts the page.
async function navigate() {
  try {
    state.id = decodeURIComponent(location.hash.slice(1));
  } catch {
    state.id = location.hash.slice(1); // typed by hand, with a bare %
  }
  Object.assign(state, { loads: {}, beat: 0, facts: null });
  const show = () => (document.body.dataset.view = state.id ? "being" : "home");
  if (["home", "being"].includes(document.body.dataset.view)) show();
  document.title = [state.id, "Vagus"].filter(Boolean).join(" · ");
  $("#being").hidden = $("#trouble").hidden = $("#notice").hidden = $("#make .problem").hidden = true;
  $("#forget").hidden = !kept.get("token");
  $("#find input").value = new URLSearchParams(location.search).get("q") ?? "";
  for (const stale of ["#turns", "#drawing", "#memories", "#speaker", "#hint"]) $(stale).replaceChildren();
  for (const typed of ["#recall input", "#unknow input", "#newcomer"]) $(typed).value = "";
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  markCurrent();
  const token = $("#forget").hidden ? "" : `  -H "Authorization: Bearer $VAGUS_TOKEN" \\\n`;
  const body = '{"events": [{"type": "user_message", "text": "Hi!"}], "prompt": true}';
  $("#curl").textContent = `curl ${ROOT}v1/beings/user-1/events \\\n${token}  -d '${body}'`;
  refresh(showMemories, showCurves);
  await refresh(showBeing, showList);
  if (document.body.dataset.view !== "none") return;
  show();
  $("#said").scrollTop = $("#said").scrollHeight;
}

function urlWith(name, value) {
  const url = new URL(location);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  return url;
}

onSubmit("#unlock", ({ token }) => {
  kept.set("token", "", token.value.trim());
  token.value = "";
  document.body.dataset.view = "none";
  navigate();
});

function search() {
  state.after = "";
  history.replaceState(null, "", urlWith("q", $("#find input").value));
  return refresh(showList);
}
onPause("#find input", search);
onSubmit("#find", async () => {
  await search();
  $("#list a")?.click();
});

actions.page = async ({ after }) => {
  state.after = after;
  await refresh(showList);
  $("#list a")?.focus();
};
actions.language = (_, button) => location.assign(urlWith("lang", button.lang));
actions.leave = () => {
  kept.set("token");
  location.reload();
};

document.addEventListener("keydown", (event) => {
  const stops = [...document.querySelectorAll("#find input, #list a")];
  const [at, step] = [stops.indexOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  const finds = event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("input, select, textarea");
  const next = finds ? stops[0] : at >= 0 && stops[at + step];
  if (event.key === "Escape") complain($("#notice"));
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
pulse();
