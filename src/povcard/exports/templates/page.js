// An untouched question is not a blank answer: this is on no card, so it leaves no score.
const UNANSWERED = "\u0000";
const STORAGE_KEY = `povcard-${card.fingerprint}`;
const say = card.phrases, form = document.forms[0];
const inputs = [...form.querySelectorAll("input")];
const questions = [...form.querySelectorAll(".question")];
let unfinished = false;

const boxOf = (question) => question.querySelector("input[type=text]");
const radiosOf = (question) => [...question.querySelectorAll("[type=radio]")];
const textOf = (question) => boxOf(question)?.value.trim() ?? "";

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
  return question.querySelector(":checked")?.value ?? UNANSWERED;
}

function whyRefused(cell, turn) {
  if (cell === UNANSWERED) return say.ambiguous;
  const number = NUMERAL.test(cell) ? Number(cell) : NaN, { least, below, most } = turn.limits;
  if (turn.codes.includes(number)) return say.missing_code;
  const allowed = number >= (least ?? -Infinity) && number < (below ?? Infinity) && number <= (most ?? Infinity);
  return allowed && !(turn.count && number % 1) ? say.not_listed : turn.help;
}

// Whether every household that gives the first answer also gives the second.
function implies(first, second) {
  const a = JSON.parse(first.dataset.covers), b = JSON.parse(second.dataset.covers);
  if (a.values || b.values) return Boolean(a.values && b.values) && a.values.every((each) => b.values.includes(each));
  return (a.from ?? -Infinity) >= (b.from ?? -Infinity) && (a.below ?? Infinity) <= (b.below ?? Infinity);
}

// Gives an answer to the other groups that ask the same, in case the group is corrected.
function share(source) {
  const text = textOf(source), chosen = source.querySelector(":checked");
  delete source.dataset.earlier;
  for (const other of questions) {
    if (other === source || other.dataset.column !== source.dataset.column) continue;
    const own = textOf(other) ? null : other.querySelector(":checked");
    const kept = chosen && (own && implies(own, chosen) ? own : radiosOf(other).find((each) => implies(chosen, each)));
    radiosOf(other).forEach((radio) => (radio.checked = radio === kept));
    if (boxOf(other)) boxOf(other).value = text;
    const lost = chosen ? !kept : text && !boxOf(other);
    other.dataset.earlier = lost ? text || chosen.nextElementSibling.textContent : "";
  }
}

function showQuestion(question, turn, cells, steps) {
  const points = steps[turn.points], values = [points, steps[turn.total]];
  const ofGroup = turn.column === card.by, refused = textOf(question) !== "" && points === null;
  question.classList.toggle("off", evaluate(turn.stopped, cells, steps));
  question.querySelectorAll("output").forEach((output, at) => (output.value = values[at] ?? ""));
  question.querySelectorAll("input").forEach((input) => (input.disabled = ofGroup));
  boxOf(question)?.setAttribute("aria-invalid", refused);
  const earlier = points === null && question.dataset.earlier;
  question.querySelector(".why").textContent = refused
    ? whyRefused(cells.get(turn.column), turn)
    : earlier ? say.ask_again.replace("{answer}", () => earlier) : "";
  if (!textOf(question) && !ofGroup) return;
  const answer = points === null ? null : evaluate(turn.answer, cells, steps);
  radiosOf(question).forEach((radio, at) => (radio.checked = turn.rows[at] === answer));
}

function showResults(results, remark) {
  const footer = document.getElementById("result");
  const state = results.problem ? "unscored" : { true: "eligible", false: "not_eligible" }[results.eligible];
  const stopped = !results.problem && results.score === null;
  const show = (output, text) => {
    output.value = text;
    output.closest(".figure").hidden = text === "";
  };
  // The cut-off and the table are for a full score, and could contradict a stop's decision.
  form.classList.toggle("stopped", stopped);
  footer.className = `screen ${state || ""}`;
  document.getElementById("decision").textContent = state ? say[state] : "";
  document.getElementById("remark").textContent = results.problem ? remark : stopped ? say.stopped : "";
  show(document.getElementById("score"), results.score ?? "");
  footer.querySelectorAll(".likelihood").forEach((output, at) => {
    const chance = results[card.outputs[at + 1][0]];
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
  turns.forEach((turn, at) => showQuestion(asked[at], turn, cells, steps));
  const open = turns.findIndex((turn) => steps[turn.points] === null);
  const next = open < 0 ? say.choose_group : textOf(asked[open]) ? say.correct_next : say.answer_next;
  showResults(results, next.replace("{number}", open + 1));
  unfinished = Boolean(results.problem) && answers().some(Boolean);
}

function answers() {
  return inputs.map((input) => (input.type === "radio" ? input.checked : input.value));
}

// The tab keeps the answers through Back and Reload. A browser may forbid it any storage.
function stored(use) {
  try { return use(sessionStorage); } catch { return null; }
}

function restore() {
  const saved = JSON.parse(stored((storage) => storage.getItem(STORAGE_KEY)));
  if (saved?.length === inputs.length) {
    inputs.forEach((input, at) => (input[input.type === "radio" ? "checked" : "value"] = saved[at]));
  }
  update();
}

form.addEventListener("input", ({ target }) => {
  const question = target.closest(".question");
  // The number and the list are two ways to one answer: the one used last stands.
  if (target.type === "text") radiosOf(question).forEach((radio) => (radio.checked = false));
  else if (boxOf(question)) boxOf(question).value = "";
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
