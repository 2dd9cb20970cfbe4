"use strict";
// Data reaches the page only through textContent, so markup in it stays text.
const questions = JSON.parse(document.getElementById("questions").textContent);
const STORAGE_KEY = `cluster-lib-ask-${questions.key}`;
const LONG_TEXT = 40;
const MOST_UNDO = 200;
const byId = (id) => document.getElementById(id);

// piles[set][card] is the card's pile, or 0. `sorter` keeps different people's subset names apart.
let canSave = true;
const state = restore() ?? {
  sorter: crypto.getRandomValues(new Uint32Array(1))[0].toString(36),
  set: 0,
  selected: 0,
  piles: questions.subsets.map((cards) => cards.map(() => 0)),
  history: [],
};

function restore() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY));
  } catch {
    return null;
  }
}

function save() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(state));
  } catch {
    canSave = false;
  }
}

const currentPiles = () => state.piles[state.set];
const isAnswered = (piles) => piles.filter(Boolean).length > 1;
const isLastSet = () => state.set === state.piles.length - 1;

function newPile() {
  let pile = 1;
  while (currentPiles().includes(pile)) pile++;
  return pile;
}

function remember() {
  state.history.push({ set: state.set, selected: state.selected, piles: [...currentPiles()] });
  state.history = state.history.slice(-MOST_UNDO);
}

function place(card, pile) {
  if (!(card in currentPiles()) || currentPiles()[card] === pile) return;
  remember();
  currentPiles()[card] = pile;
  state.selected = pile ? currentPiles().indexOf(0) : card;
  show();
}

function goTo(set) {
  state.set = Math.min(set, state.piles.length - 1);
  state.selected = currentPiles().indexOf(0);
  show();
}

function select(card) {
  state.selected = (card + currentPiles().length) % currentPiles().length;
  show();
}

function skip() {
  remember();
  currentPiles().fill(0);
  goTo(state.set + 1);
}

function undo() {
  const last = state.history.pop();
  if (!last) return;
  Object.assign(state, { set: last.set, selected: last.selected });
  state.piles[last.set] = last.piles;
  show();
}

function download() {
  const rows = state.piles.flatMap((piles, set) =>
    questions.subsets[set]
      .map((card, index) => ({ subset: `${questions.key}-${state.sorter}-${set + 1}`, group: piles[index], id: card.id }))
      .filter((row) => row.group && isAnswered(piles)),
  );
  if (!rows.length) return;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(rows.map((row) => `${JSON.stringify(row)}\n`)));
  link.download = `groupings-${questions.key}-${state.sorter}.jsonl`;
  link.click();
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function cardElement(card, index) {
  const cells = card.cells.flatMap((cell, column) => [
    element("dt", "", questions.columns[column]),
    element("dd", cell?.length > LONG_TEXT ? "long" : "", cell ?? "–"),
  ]);
  const made = element("article", "card", element("small", "", card.id), element("dl", "", ...cells));
  made.classList.toggle("selected", index === state.selected);
  made.draggable = true;
  made.ondragstart = (event) => event.dataTransfer.setData("text/plain", index);
  made.onclick = (event) => {
    // With an unsorted card in hand, a click on a sorted one means its pile.
    if (currentPiles()[index] && currentPiles()[state.selected] === 0) return;
    event.stopPropagation();
    select(index);
  };
  return made;
}

function receiving(target, pile) {
  target.ondragover = (event) => event.preventDefault();
  target.ondrop = (event) => {
    event.preventDefault();
    place(Number(event.dataTransfer.getData("text/plain")), pile);
  };
  target.onclick = () => place(state.selected, pile);
  return target;
}

function show() {
  save();
  const piles = currentPiles();
  const cardsIn = (pile) => questions.subsets[state.set].flatMap((card, i) => (piles[i] === pile ? [cardElement(card, i)] : []));
  const used = [...new Set(piles.filter(Boolean))].sort((a, b) => a - b);
  receiving(byId("tray"), 0).replaceChildren(...cardsIn(0));
  byId("piles").replaceChildren(
    ...used.map((pile) => {
      const made = element("div", "pile", element("h2", "", `Pile ${pile}`), ...cardsIn(pile));
      made.style.setProperty("--hue", 80 + pile * 137);
      return receiving(made, pile);
    }),
    receiving(element("div", "pile new", element("h2", "", "+ New pile")), newPile()),
  );
  byId("steps").replaceChildren(
    ...state.piles.map((answer, set) => {
      const step = element("button", isAnswered(answer) ? "primary" : "", set + 1);
      step.classList.toggle("current", set === state.set);
      step.onclick = () => goTo(set);
      return step;
    }),
  );

  const answered = state.piles.filter(isAnswered).length;
  const isSorted = !piles.includes(0);
  const kept = canSave ? "Your work is kept in this browser." : "This browser keeps nothing: download before you leave.";
  byId("status").textContent = `Set ${state.set + 1} of ${state.piles.length} · ${answered} answered · ${kept}`;
  byId("undo").disabled = !state.history.length;
  byId("download").disabled = !answered;
  byId("next").disabled = isLastSet();
  byId("next").classList.toggle("primary", isSorted && !isLastSet());
  byId("download").classList.toggle("primary", answered > 0 && isLastSet());
  document.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
}

const next = () => goTo(state.set + 1);
for (const [id, action] of Object.entries({ undo, skip, next, download })) {
  byId(id).onclick = () => {
    byId(id).blur(); // or Enter would press it again
    action();
  };
}

const KEYS = {
  arrowleft: () => select(Math.max(state.selected, 0) - 1),
  arrowright: () => select(state.selected + 1),
  n: () => place(state.selected, newPile()),
  u: undo,
  s: skip,
  d: download,
  enter: next,
};

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  const digit = /^\d$/.test(key) && (() => place(state.selected, Number(key)));
  const action = modified ? key === "z" && undo : digit || KEYS[key];
  if (!action || (key === "enter" && event.target.matches("button"))) return;
  event.preventDefault();
  action();
};

// Another tab of the same page must not overwrite this one's answers with older ones.
window.onstorage = (event) => {
  if (event.key === STORAGE_KEY && event.newValue) {
    Object.assign(state, JSON.parse(event.newValue));
    show();
  }
};

show();
