// An untouched question is not a blank answer: this is on no card, so it leaves no score.
const UNANSWERED = "\u0000";
const NUMERAL = /^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?$/;

function evaluate(node, cells, steps) {
  const of = (child) => evaluate(child, cells, steps);
  const text = () => cells.get(node.column).normalize("NFC").trim().toLowerCase();
  switch (node.is) {
    case "Const": return node.value;
    case "Ref": return steps[node.name];
    case "NumberOf": return NUMERAL.test(text()) && isFinite(text()) ? Number(text()) : null;
    case "TextOf": return text();
    case "IsBlank": return text() === "";
    case "IsNull": return of(node.value) === null;
    case "OneOf": return node.among.includes(of(node.value));
    case "Call": return Math[node.function](of(node.arguments[0]));
    case "AnyOf": return node.tests.some(of);
    case "Compare": {
      const left = of(node.left), right = of(node.right);
      const holds = { "<=": left <= right, ">=": left >= right, "=": left === right };
      return left !== null && right !== null && holds[node.operator];
    }
    case "Sum": {
      const terms = node.terms.map(of);
      return terms.includes(null) ? null : terms.reduce((a, b) => a + b);
    }
    case "Cases": {
      const branch = node.branches.find((each) => of(each[0]));
      return of(branch ? branch[1] : node.otherwise);
    }
    case "Ladder": {
      const number = of(node.number);
      return number === null ? null : node.values[node.edges.filter((e) => number >= e).length];
    }
  }
}

function scored(cells) {
  const steps = {}, results = {};
  for (const [name, node] of card.steps) steps[name] = evaluate(node, cells, steps);
  for (const [name, node] of card.outputs) results[name] = evaluate(node, cells, steps);
  return { steps, results };
}

// Phones type Arabic digits and decimal commas. 1,500 could be either number, so it is neither.
function typed(text, whole) {
  const plain = text
    .replace(/[\u0660-\u0669\u06f0-\u06f9]/g, (digit) => digit.charCodeAt(0) % 16)
    .replace(/\u066b/, ".")
    .replace(/\s(?=\d{3})/g, "")
    .trim();
  if (/^-?[1-9]\d{0,2}[.,]\d{3}$/.test(plain) && (whole || plain.includes(","))) return UNANSWERED;
  return plain.replace(",", ".");
}

function cellOf(element, whole) {
  const box = element.querySelector("input[type=text]"), chosen = element.querySelector(":checked");
  if (box && box.value.trim()) return typed(box.value, whole);
  return chosen ? chosen.value : UNANSWERED;
}

function showQuestion(element, turn, cells, steps) {
  const box = element.querySelector("input[type=text]"), points = steps[turn.points];
  element.classList.toggle("off", evaluate(turn.stopped, cells, steps));
  const values = [points, steps[turn.total]];
  element.querySelectorAll("output").forEach((output, at) => (output.value = values[at] ?? ""));
  if (!box) return;
  box.setAttribute("aria-invalid", box.value.trim() !== "" && points === null);
  if (!box.value.trim()) return;
  const answer = evaluate(turn.answer, cells, steps);
  element.querySelectorAll("[type=radio]").forEach((radio, at) => (radio.checked = at === answer));
}

function showResults(results, open) {
  const say = card.phrases, footer = document.getElementById("result");
  const state = results.problem ? "unscored" : { true: "eligible", false: "not_eligible" }[results.eligible];
  const remark = results.problem ? open && say.answer_next.replace("{number}", open) : results.score === null && say.stopped;
  const show = (output, text) => {
    output.value = text;
    output.closest(".figure").hidden = text === "";
  };
  footer.className = `screen ${state || ""}`;
  document.getElementById("decision").textContent = state ? say[state] : "";
  document.getElementById("remark").textContent = remark || "";
  show(document.getElementById("score"), results.score ?? "");
  footer.querySelectorAll(".likelihood").forEach((output, at) => {
    const share = results[card.outputs[at + 1][0]];
    show(output, share === null ? "" : `${Math.round(100 * share)}%`);
  });
}

function update() {
  const cells = new Map(card.columns.map((column) => [column, UNANSWERED]));
  if (card.by) cells.set(card.by, cellOf(document.getElementById("groups")));
  const index = card.by ? scored(cells).steps.group : 0, turns = card.sheets[index] || [];
  const sheets = document.querySelectorAll(".sheet");
  sheets.forEach((sheet, at) => sheet.classList.toggle("off", at !== index));
  const elements = index === null ? [] : sheets[index].querySelectorAll(".question");
  turns.forEach((turn, at) => {
    if (turn.column !== card.by) cells.set(turn.column, cellOf(elements[at], turn.whole));
  });
  const { steps, results } = scored(cells);
  turns.forEach((turn, at) => showQuestion(elements[at], turn, cells, steps));
  showResults(results, turns.findIndex((turn) => steps[turn.points] === null) + 1);
}

const form = document.forms[0];
form.addEventListener("input", ({ target }) => {
  // The number and the list are two ways to one answer: the one used last stands.
  for (const input of target.closest(".question").querySelectorAll("input")) {
    if (input.type === "radio" && target.type === "text") input.checked = false;
    if (input.type === "text" && target.type === "radio") input.value = "";
  }
  update();
});
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(() => { update(); scrollTo(0, 0); }));
update();
