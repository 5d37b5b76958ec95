// Making a being, by its id or from a card's file, and taking away what it knows.
const UNHURRIED = { signal: null }; // for a file, which may be large
const ID_CHARS = 200;

async function exists(id) {
  const { ids } = await (await ask("v1/beings", { query: { prefix: id, limit: 1 }, reasons: { 400: "bad_id" } })).json();
  return ids[0] === id;
}

async function configure(id, profile) {
  await askBeing(id, "", { method: "PATCH", body: { profile }, reasons: { 400: "bad_id" } });
  dropTalk(id); // of an earlier being with this id
  if (id === state.id) navigate();
  location.hash = hashOf(id);
}

onSubmit("#make", async ({ being, profile }) => {
  const id = being.value.trim(), problem = $("#make .problem");
  complain(problem);
  try {
    if (!id) throw new Failure("needs_id");
    if (!(await exists(id))) return await configure(id, profile.value || null);
    complain(problem, fill(WORDS.id_taken, id), " ", Object.assign(element("a", "", WORDS.open_it), { href: hashOf(id) }));
  } catch (error) {
    complain(problem, told(error));
  }
  being.focus();
});

// Runs something that the user asked for, and tells of its failure wherever they are on the page.
async function attempt(work) {
  complain($("#notice"));
  try {
    await work();
  } catch (error) {
    complain($("#notice"), told(error));
  }
}

// The being is named after the file, and never takes the place of another.
async function adopt(file) {
  if (!file || document.body.matches(".adopting, [data-view=locked]")) return;
  const stem = [...file.name.replace(/\.\w+$/, "").replace(/[\p{C}\p{Z}]+/gu, " ").trim()].slice(0, ID_CHARS - 10).join("").trim() || "character";
  document.body.classList.add("adopting");
  await attempt(async () => {
    let id = stem;
    for (let number = 2; await exists(id); number++) id = `${stem}-${number}`;
    await askBeing(id, "/card", { method: "PUT", body: file, reasons: { 400: "bad_card" }, ...UNHURRIED });
    await configure(id, "companion"); // Under it, talk moves the mood.
  });
  document.body.classList.remove("adopting");
}

const hasFile = ({ dataTransfer }) => dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => {
  if (!hasFile(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  if (!hasFile(event)) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  adopt(event.dataTransfer.files[0]);
});
$("#card input").addEventListener("change", async ({ target }) => {
  await adopt(target.files[0]);
  target.value = "";
});

// Asks first. What had the focus may then be gone, so `place` gets it.
function takeAway(question, verb, place, work) {
  const { id } = state;
  onceConfirmed(question, verb, async () => {
    await attempt(() => work(id));
    $(place).focus({ preventScroll: true });
    refreshAll();
  });
}

actions.remove = ({ entry, card }, button) =>
  takeAway(fill(WORDS.remove_sure, button.closest("li").querySelector("bdi").textContent.slice(0, 200)), WORDS.remove, "#recall input", (id) =>
    askBeing(id, "/memories/-", { method: "DELETE", query: { entry, card }, reasons: { 404: "no_entry" } }),
  );

actions.forget = ({ speaker }) =>
  takeAway(speaker ? fill(WORDS.forget_sure, speaker) : WORDS.forget_user_sure, WORDS.forget_speaker, "main", async (id) => {
    await askBeing(id, "/speakers/-", { method: "DELETE", query: { speaker } });
    keepTurns(id, turnsOf(id).filter((turn) => turn.speaker !== speaker));
    $("#unknow").reset();
  });
onSubmit("#unknow", ({ speaker }) => (speaker.value.trim() ? actions.forget({ speaker: speaker.value.trim() }) : speaker.focus()));

actions.clear = () =>
  takeAway(WORDS.clear_sure, WORDS.clear_talk, "#say textarea", (id) => {
    actions.stop();
    keepTurns(id, []);
    return openTalk();
  });

actions.erase = () =>
  takeAway(fill(WORDS.erase_sure, state.id), WORDS.erase, "main", async (id) => {
    actions.stop();
    keepTurns(id, []);
    await queues.get(id); // A turn that ended later would begin a new being.
    await askBeing(id, "", { method: "DELETE" });
    dropTalk(id);
    location.hash = "";
  });

actions.export = () =>
  attempt(async () => {
    const { id } = state, zip = await (await askBeing(id, "/export", UNHURRIED)).blob();
    const link = Object.assign(element("a", ""), { href: URL.createObjectURL(zip), download: `${id}.zip` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });

onPause("#recall input", () => refresh(showMemories));
onSubmit("#recall", () => refresh(showMemories));
$("#notice").addEventListener("click", ({ target }) => target.closest("details") || complain($("#notice")));
