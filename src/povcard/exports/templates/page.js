// An untouched question is not a blank answer: this is on no card, so it leaves no score.
const UNANSWERED = card.unanswered;
const STORAGE_KEY = `povcard-${card.fingerprint}`;
const say = card.phrases, form = document.forms[0];
const inputs = [...form.querySelectorAll("input")];
const questions = [...form.querySelectorAll(".question")];
let unfinished = false;

const boxOf = (question) => question.querySelector("input[type=text]");
const radiosOf = (question) => [...question.querySelectorAll("[type=radio]")];
const ticksOf = (question) => [...question.querySelectorAll("[type=checkbox]")];
// A range may only show where a typed number lies, since a term needs the number itself.
const ANSWER = ":checked:not([data-shown])";
const textOf = (question) => boxOf(question)?.value.trim() ?? "";

function written(number, decimals, grouped = card.grouped, least = 0) {
  if (number === null || number === undefined) return "";
  const digits = { minimumFractionDigits: least, maximumFractionDigits: decimals, useGrouping: grouped };
  const text = number.toLocaleString("en-US", digits).replace(/^-(?=[0.]*$)/, "");
  return text.replace(/[,.]/g, (mark) => (mark === "," ? say.thousands_mark : say.decimal_mark));
}

// Money has two decimals, or more if it would then seem to be at a limit that it is not at.
function money(amount) {
  const atLimit = amount !== null && card.limits.includes(Number(amount.toFixed(2)));
  return written(amount, atLimit || Math.abs(amount) < 1 ? 4 : 2, true, 2);
}

// Phones type Arabic digits and decimal commas. 1,500 could be either number, so it is neither.
// So is 1.500, for a whole number or in a language that has a decimal comma.
function typed(text, whole) {
  const plain = text
    .replace(/[\u0660-\u0669\u06f0-\u06f9]/g, (digit) => digit.charCodeAt(0) % 16)
    .replace(/\u066b/, ".")
    .replace(/\s(?=\d{3})/g, "");
  const doubtful = whole || plain.includes(",") || say.decimal_mark !== ".";
  if (doubtful && /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(plain)) return UNANSWERED;
  return plain.replace(",", ".");
}

function cellOf(question, whole) {
  if (textOf(question)) return typed(textOf(question), whole);
  return [...question.querySelectorAll(ANSWER)].map((each) => each.value).join(" ") || UNANSWERED;
}

function whyRefused(cell, turn) {
  if (cell === UNANSWERED) return say.ambiguous;
  const number = NUMERAL.test(cell) ? Number(cell) : NaN, { least, below, most } = turn.limits;
  if (turn.codes.includes(number)) return say.missing_code;
  const allowed = number >= (least ?? -Infinity) && number < (below ?? Infinity) && number <= (most ?? Infinity);
  if (!allowed || (turn.count && number % 1)) return turn.help;
  return turn.readers.length && !turn.rows.length ? say.no_value : say.not_listed;
}

// Whether every household that gives the first answer also gives the second.
function implies(first, second) {
  const a = JSON.parse(first.dataset.covers), b = JSON.parse(second.dataset.covers);
  if (a.values || b.values) return Boolean(a.values && b.values) && a.values.every((each) => b.values.includes(each));
  return (a.from ?? -Infinity) >= (b.from ?? -Infinity) && (a.below ?? Infinity) <= (b.below ?? Infinity);
}

// Gives an answer to the other groups that ask the same, in case the group is corrected.
function share(source) {
  const text = textOf(source), chosen = source.querySelector(ANSWER);
  delete source.dataset.earlier;
  for (const other of questions) {
    if (other === source || other.dataset.column !== source.dataset.column) continue;
    const ticked = ticksOf(source).filter((tick) => tick.checked).map((tick) => tick.value);
    ticksOf(other).forEach((tick) => (tick.checked = ticked.includes(tick.value)));
    if (ticksOf(source).length) continue;
    const own = textOf(other) ? null : other.querySelector(ANSWER);
    const takes = (radio) => !("shown" in radio.dataset) && implies(chosen, radio);
    const kept = chosen && (own && implies(own, chosen) ? own : radiosOf(other).find(takes));
    radiosOf(other).forEach((radio) => (radio.checked = radio === kept));
    if (boxOf(other)) boxOf(other).value = text;
    const lost = text && boxOf(other) ? false : chosen ? !kept : text;
    other.dataset.earlier = lost ? text || chosen.nextElementSibling.textContent : "";
  }
}

// Returns an item's points, or null if it lacks a good answer. A fact may have no points of its own.
function pointsOf(turn, cells, steps) {
  const lacking = (name) => steps[name] === null;
  if (turn.points.some(lacking)) return null;
  if (turn.readers.some(lacking) && evaluate(turn.accepted, cells, steps) === null) return null;
  return turn.points.reduce((sum, name) => sum + steps[name], 0);
}

// Says what is wrong with an item that has no points. It says nothing if only an answer is awaited.
function faultOf(question, turn, turns, cells, steps) {
  if (turn.sources) {
    const numbers = turn.sources.map((column) => turns.findIndex((each) => each.column === column));
    if (numbers.some((at) => pointsOf(turns[at], cells, steps) === null)) return "";
    return say.not_computed.replace("{numbers}", numbers.map((at) => `[${at + 1}]`).join(", "));
  }
  if (textOf(question)) return whyRefused(cells.get(turn.column), turn);
  return turn.readers.length && cells.get(turn.column) !== UNANSWERED ? say.no_value : "";
}

function showQuestion(question, turn, turns, cells, steps) {
  const points = pointsOf(turn, cells, steps), values = [points, steps[turn.total]];
  const ofGroup = turn.column === card.by;
  const fault = points === null ? faultOf(question, turn, turns, cells, steps) : "";
  question.classList.toggle("off", evaluate(turn.stopped, cells, steps));
  question.querySelectorAll("output").forEach((output, at) => (output.value = written(values[at], card.decimals.points)));
  question.querySelectorAll("input").forEach((input) => (input.disabled = ofGroup || "shown" in input.dataset));
  boxOf(question)?.setAttribute("aria-invalid", fault !== "");
  const earlier = points === null && question.dataset.earlier;
  question.querySelector(".why").textContent = fault || (earlier ? say.ask_again.replace("{answer}", () => earlier) : "");
  if (turn.answer && (textOf(question) || ofGroup)) {
    const answer = points === null ? null : evaluate(turn.answer, cells, steps);
    radiosOf(question).forEach((radio, at) => (radio.checked = turn.rows[at] === answer));
  }
  return { open: points === null, fault };
}

function showResults(results, remark) {
  const footer = document.getElementById("result");
  const stopped = results.score === null && results.eligible !== null;
  const unscored = results.score === null && !stopped;
  const state = unscored ? "unscored" : { true: "eligible", false: "not_eligible" }[results.eligible];
  const show = (output, text) => {
    if (!output) return;
    output.value = text;
    output.closest(".figure").hidden = text === "";
  };
  // The cut-off and the table are for a full score, and could contradict a stop's decision.
  form.classList.toggle("stopped", stopped);
  footer.className = `screen ${state || ""}`;
  document.getElementById("decision").textContent = state ? say[state] : "";
  document.getElementById("remark").textContent = unscored ? remark : stopped ? say.stopped : "";
  show(document.getElementById("score"), written(results.score, card.decimals.score));
  show(document.getElementById("predicted"), money(results.predicted ?? null));
  show(document.getElementById("band"), results.band ?? "");
  footer.querySelectorAll(".likelihood").forEach((output, at) => {
    const chance = results[card.likelihoods[at]];
    show(output, chance === null ? "" : `${Math.round(100 * chance)}%`);
  });
}

function update() {
  const cells = new Map(card.columns.map((column) => [column, UNANSWERED]));
  if (card.by) cells.set(card.by, cellOf(document.getElementById("groups")));
  const index = card.by ? scored(cells).steps.group : 0, turns = card.sheets[index] || [];
  const sheets = document.querySelectorAll(".sheet");
  sheets.forEach((sheet, at) => sheet.classList.toggle("off", at !== index));
  const asked = index === null ? [] : sheets[index].querySelectorAll(".question");
  turns.forEach((turn, at) => {
    if (turn.column !== card.by) cells.set(turn.column, cellOf(asked[at], turn.whole));
  });
  const { steps, results } = scored(cells);
  const shown = turns.map((turn, at) => showQuestion(asked[at], turn, turns, cells, steps));
  const open = shown.findIndex((each) => each.open);
  const next = index === null ? say.choose_group : open < 0 ? say.unscored_help : shown[open].fault ? say.correct_next : say.answer_next;
  showResults(results, next.replace("{number}", open + 1));
  unfinished = Boolean(results.problem) && answers().some(Boolean);
}

function answers() {
  return inputs.map((input) => (input.type === "text" ? input.value : input.checked));
}

// The tab keeps the answers through Back and Reload. A browser may forbid it any storage.
function stored(use) {
  try { return use(sessionStorage); } catch { return null; }
}

function restore() {
  const saved = JSON.parse(stored((storage) => storage.getItem(STORAGE_KEY)));
  if (saved?.length === inputs.length) {
    inputs.forEach((input, at) => (input[input.type === "text" ? "value" : "checked"] = saved[at]));
  }
  update();
}

form.addEventListener("input", ({ target }) => {
  const question = target.closest(".question");
  // The number and the list are two ways to one answer: the one used last stands.
  if (target.type === "text") radiosOf(question).forEach((radio) => (radio.checked = false));
  else if (boxOf(question)) boxOf(question).value = "";
  // "None of these" and "Does not apply" go with no other choice.
  const clashes = (tick) => tick !== target && ("alone" in tick.dataset || "alone" in target.dataset);
  ticksOf(question).filter(clashes).forEach((tick) => (tick.checked = false));
  share(question);
  update();
  stored((storage) => storage.setItem(STORAGE_KEY, JSON.stringify(answers())));
});
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => {
  stored((storage) => storage.removeItem(STORAGE_KEY));
  questions.forEach((question) => delete question.dataset.earlier);
  setTimeout(() => { update(); scrollTo(0, 0); });
});
document.getElementById("next").addEventListener("click", (event) => {
  if (unfinished && !confirm(say.clear)) event.preventDefault();
});
addEventListener("beforeunload", (event) => unfinished && event.preventDefault());
addEventListener("pageshow", restore);
restore();
