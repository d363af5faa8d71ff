// The editor of a space: ranges, steps, choices and constraints.
import { check, field, h, table } from "./dom.js";

const lines = (text, between = "\n") =>
  text
    .split(between)
    .map((line) => line.trim())
    .filter(Boolean);

function readNumber(input, name) {
  const text = input.value.trim();
  // 1,000 could be one or a thousand.
  const value = /,\d{3}$/.test(text) || !text ? NaN : Number(text.replace(",", "."));
  if (!Number.isFinite(value)) throw new Error(`${name}: "${text}" is not a plain number.`);
  return value;
}

function choiceRow(name, variable) {
  const known = new Map(variable.values.map((value) => [String(value), value]));
  const numeric = variable.values.every((value) => typeof value === "number");
  const hasCommas = numeric || [...known.keys()].some((text) => text.includes(","));
  const value = [...known.keys()].join(hasCommas ? "\n" : ", ");
  const rows = Math.min(hasCommas ? known.size : Math.ceil(value.length / 50), 6);
  const input = h("textarea", { value, rows, "aria-label": `Choices of ${name}` });
  const read = (text) =>
    known.has(text) ? known.get(text) : numeric ? readNumber({ value: text }, name) : text;
  return {
    cells: [
      h("td", { colSpan: 3 }, input),
      h("td.muted.small", hasCommas ? "one to a line" : "with commas between"),
    ],
    value: () => ({
      ...variable,
      values: lines(input.value, hasCommas ? "\n" : /[,\n]/).map(read),
    }),
  };
}

function rangeRow(name, variable) {
  const [low, high, step] = [
    ["low", "from"],
    ["high", "to"],
    ["step", "step"],
  ].map(([key, word]) =>
    h("input", {
      value: variable[key] ?? "",
      inputMode: "decimal",
      "aria-label": `${name} ${word}`,
    }),
  );
  step.placeholder = "any";
  const log = check("log scale", { checked: variable.log });
  function value() {
    const range = {
      low: readNumber(low, name),
      high: readNumber(high, name),
      step: step.value.trim() ? readNumber(step, name) : null,
    };
    const type = Object.values(range).every(Number.isInteger) ? "integer" : "real";
    return { type, ...range, log: log.firstChild.checked };
  }
  const cells = Object.entries({ From: low, To: high, Step: step });
  return { cells: [cells.map(([title, input]) => h("td", { title }, input)), h("td", log)], value };
}

/** Fields in `made` are used again, with what was typed, while their proposal is the same. */
export function rangeEditor(space, made = new Map()) {
  function once(proposal, make) {
    const key = JSON.stringify(proposal);
    if (!made.has(key)) made.set(key, make());
    return made.get(key);
  }
  const rows = Object.entries(space.variables).map(([name, variable]) => ({
    name,
    ...once({ name, variable }, () =>
      (variable.type === "choice" ? choiceRow : rangeRow)(name, variable),
    ),
  }));
  const rules = once(space.constraints, () =>
    h("textarea", {
      value: space.constraints.join("\n"),
      rows: Math.max(2, 2 * space.constraints.length),
      placeholder: "a + b <= 100",
    }),
  );
  return {
    element: h(
      "div.stack.ranges",
      table(
        ["Input", "From", "To", "Step", ""],
        rows.map(({ name, cells }) => h("tr", h("td.name", name), cells)),
      ),
      field("Mixture totals and other rules, one to a line", rules),
    ),
    value: () => ({
      variables: Object.fromEntries(rows.map(({ name, value }) => [name, value()])),
      constraints: lines(rules.value),
    }),
  };
}
