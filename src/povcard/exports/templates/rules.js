// Works out the card's expression tree, as povcard score does.
const NUMERAL = /^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?$/;
const ARITHMETIC = {
  "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => a / b, "^": Math.pow,
  abs: Math.abs, floor: Math.floor, ln: Math.log, exp: Math.exp, sqrt: Math.sqrt,
};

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
    case "AnyOf": return node.tests.some(of);
    case "Compare": {
      const left = of(node.left), right = of(node.right);
      const holds = { "<=": left <= right, ">=": left >= right, "=": left === right };
      return left !== null && right !== null && holds[node.operator];
    }
    case "Call": {
      const numbers = node.arguments.map(of), result = ARITHMETIC[node.function](...numbers);
      return numbers.includes(null) || !Number.isFinite(result) ? null : result;
    }
    case "Without": {
      const padded = ` ${of(node.text) ?? ""} `;
      return node.replaced.reduce((rest, part) => rest.split(part).join(" "), padded).trim() || null;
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

// Returns the answers with a cell for each derived term, such as ln(size).
function withTerms(answers) {
  const cells = new Map(answers), steps = {};
  for (const [name, node] of card.deriving) steps[name] = evaluate(node, answers, steps);
  for (const [column, number, text, blank] of card.terms) cells.set(column, String(steps[number] ?? steps[text] ?? blank));
  return cells;
}

function scored(answers) {
  const cells = withTerms(answers), steps = {}, results = {};
  for (const [name, node] of card.steps) steps[name] = evaluate(node, cells, steps);
  for (const [name, node] of card.outputs) results[name] = evaluate(node, cells, steps);
  return { steps, results };
}
