// What all the scripts share. The server draws each part as HTML, with all text escaped. What the
// scripts write themselves is only ever set as text.
const $ = (selector) => document.querySelector(selector);
const ROOT = location.origin + location.pathname.replace(/\/?$/, "/");
const WORDS = JSON.parse($("#words").textContent);
const state = { id: "", after: "", days: 3, beat: 0, loads: {}, facts: null, whys: [] };

const fill = (phrase, text) => phrase.replace("{}", () => text);
const hashOf = (id) => `#${encodeURIComponent(id)}`;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

function complain(place, ...content) {
  place.replaceChildren(...content);
  place.hidden = !content.length;
}

// Changes only what differs, so that focus and selection stay, and bars glide.
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  const isOurs = (name) => name !== "open"; // The reader opens a <details>.
  for (const { name } of [...old.attributes]) if (isOurs(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const [olds, news] = [[...old.childNodes], [...fresh.childNodes]];
  news.forEach((child, index) => (olds[index] ? morph(olds[index], child) : old.append(child)));
  olds.slice(news.length).forEach((child) => child.remove());
}

// The browser's storage, which is kept apart for each server, and for each being if one is named.
const kept = {
  key: (name, id) => [`vagus.${name}`, ROOT, id].filter(Boolean).join(" "),
  get: (name, id) => localStorage.getItem(kept.key(name, id)) ?? "",
  set(name, id, text) {
    try {
      if (text) localStorage.setItem(kept.key(name, id), text);
      else localStorage.removeItem(kept.key(name, id));
    } catch {
      complain($("#notice"), WORDS.storage_full);
    }
  },
};

// A button with `data-act="name"` runs `actions.name` with its data. A double click runs it once.
const actions = {};
document.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-act]");
  if (button && detail < 2) actions[button.dataset.act]({ ...button.dataset }, button);
  if (target.matches("dialog") && detail < 2) target.close(); // its backdrop
});

function onSubmit(form, act) {
  $(form).addEventListener("submit", (event) => {
    event.preventDefault();
    act(event.target.elements);
  });
}

function onPause(input, act) {
  let timer;
  $(input).addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(act, 150);
  });
}

// Asks before what cannot be undone.
function onceConfirmed(question, verb, act) {
  $("#question").textContent = question;
  Object.assign($("#confirm .danger"), { textContent: verb, onclick: act });
  $("#confirm").showModal();
}
