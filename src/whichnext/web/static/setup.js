// From an uploaded sheet to a study: the goal, the columns, and where to look.
import { post, setName, site } from "./api.js";
import {
  attempt,
  button,
  check,
  count,
  failure,
  field,
  fill,
  h,
  notice,
  select,
  table,
} from "./dom.js";
import { goalEditor } from "./goals.js";
import { rangeEditor } from "./ranges.js";
import { shown } from "./rows.js";

const ROLES = {
  number: "Input: number",
  category: "Input: category",
  date: "Input: date",
  text: "Input: text",
  image: "Input: image",
  vector: "Input: vector",
  id: "Not used: a name",
  notes: "Not used: notes",
  result: "Not used: a result",
  empty: "Not used: empty",
  ignored: "Not used",
  cost: "Cost of a row",
};
const OVERRULE = [
  ["use", "Input"],
  ["category", ROLES.category],
  ["text", ROLES.text],
  ["ignore", ROLES.ignored],
];
const READING = {
  sheet: ["Sheet of the workbook"],
  encoding: ["Encoding, such as cp1252"],
  decimal: [
    "Decimal mark",
    [
      [".", "point"],
      [",", "comma"],
    ],
  ],
  dates: [
    "Dates",
    [
      ["dmy", "day first"],
      ["mdy", "month first"],
    ],
  ],
};

/** Advice that names an option of the command, as the choice that this screen has for it. */
const inPageWords = (text) =>
  OVERRULE.reduce(
    (said, [key, words]) =>
      said.replace(RegExp(`(add |use )?--${key} (?=['"])`, "g"), `choose “${words}” for `),
    text,
  );

const step = (at, title, ...content) =>
  h("section.card.stack", h("h2.step", h("b", at), title), content);

export async function setup(upload, filename, started, back) {
  const overruled = new Map();
  const made = new Map(); // the ranges' fields, so that what is typed outlives other changes
  const reading = {};
  let goals, ranges, wantsRanges, latest;

  const [goalPlace, columnPlace, wherePlace, problem] = [1, 2, 3, 4].map(() =>
    h("div.stack.tight"),
  );
  const rows = h("span.muted");
  const classes = h("input", { placeholder: "spam, not spam" });
  const classField = field(
    "Classes, with commas between. More can be added while labelling.",
    classes,
  );
  const stem = filename
    .replace(/\.[^.]*$/, "")
    .replace(/[^\p{L}\p{N}_ -]+/gu, " ")
    .trim();
  const name = h("input", { value: stem, required: true });
  const by = h("input", {
    value: site.by ?? "",
    required: true,
    maxLength: 100,
    pattern: ".*\\S.*",
  });
  const go = h("button.primary", { type: "submit" }, "Start the study");
  const options = readingOptions(reading, () => ((goals = null), overruled.clear(), plan()));

  function choices() {
    const { missing, ...aim } = goals?.value() ?? {};
    const columns = {};
    for (const [column, role] of overruled) {
      if (!Object.hasOwn(aim.goals ?? {}, column)) (columns[role] ??= []).push(column);
    }
    return { missing, choices: { ...aim, columns, reading, ranges: wantsRanges } };
  }

  async function plan() {
    const { missing, choices: chosen } = choices();
    const turn = (latest = {});
    const found = await post("plan", { upload, choices: chosen }).catch((error) => ({
      problem: error.message,
    }));
    if (turn !== latest) return;
    if (!goals && found.guess) {
      goals = goalEditor(
        found.columns.map((column) => column.name),
        found.guess,
        plan,
      );
      fill(goalPlace, goals.element, classField);
      return plan();
    }
    go.disabled = Boolean(missing || found.problem);
    classField.hidden = !goals?.hasClasses();
    options.open ||= /--(sheet|encoding|decimal|dates)/.test(found.problem);
    const trouble = found.problem && failure(inPageWords(found.problem));
    fill(problem, trouble || (missing && notice("", missing)));
    if (!found.columns?.length) return;
    fill(rows, count(found.rows, "row"));
    const focused = document.activeElement.ariaLabel;
    fill(
      columnPlace,
      columnTable(found, overruled, plan),
      found.notes.map((note) => notice(".warn", inPageWords(note))),
    );
    [...columnPlace.querySelectorAll("select")].find((one) => one.ariaLabel === focused)?.focus();
    if (found.counts) where(found);
  }

  function where({ counts, proposal, has_ranges }) {
    ranges = proposal && rangeEditor(proposal, made);
    const onchange = ({ target }) => ((wantsRanges = target.checked), plan());
    const text = proposal
      ? "These ranges and rules are what your rows kept to. Widen them to all that you can really set, and delete any rule that need not hold."
      : `Suggestions come from the ${count(counts.untried, "row")} without an answer.`;
    const known = counts.answered
      ? `${count(counts.answered, "row")} with an answer to learn from.`
      : "No row has an answer yet.";
    fill(
      wherePlace,
      h("p", `${known} ${text}`),
      counts.untried > 0 &&
        (has_ranges || proposal) &&
        check("Make up new rows within ranges instead", { checked: Boolean(proposal), onchange }),
      ranges?.element,
    );
  }

  async function onsubmit(event) {
    event.preventDefault();
    go.disabled = true;
    await attempt(failed, "Not started.", async () => {
      const listed = goals.hasClasses() ? classes.value.split(",") : [];
      const chosen = { ...choices().choices, space: ranges?.value(), classes: listed };
      setName(by.value);
      await post("start", { upload, name: name.value.trim(), choices: chosen });
      started();
    });
    go.disabled = false;
  }

  const failed = h("div");
  await plan();
  return h(
    "form.stack",
    { onsubmit },
    h(
      "div.row",
      h("h1", filename),
      rows,
      h("span.grow"),
      button(".quiet", "Choose another file", back),
    ),
    step(1, "What do you want?", goalPlace, problem),
    step(2, "How the columns were read", columnPlace, options),
    step(3, "Where to look", wherePlace),
    h(
      "section.card.stack",
      h(
        "div.row",
        { style: { alignItems: "end" } },
        field("Name of the study", name),
        field("Your name", by),
        h("span.grow"),
        go,
      ),
      failed,
    ),
  );
}

function columnTable({ columns, rows }, overruled, changed) {
  function role({ name, role }) {
    if (role === "goal") return h("span.tag.blue", "Goal");
    const onchange = ({ target }) => {
      target.value ? overruled.set(name, target.value) : overruled.delete(name);
      changed();
    };
    const first = overruled.has(name) ? "Decide for me" : ROLES[role];
    const others = OVERRULE.filter(([key, text]) => text !== first || key === overruled.get(name));
    return select([["", first], ...others], {
      value: overruled.get(name) ?? "",
      onchange,
      "aria-label": `Use of ${name}`,
    });
  }
  const kind = (role) =>
    role === "goal" ? ".is-goal" : ROLES[role].startsWith("Input") ? "" : ".is-out";
  return table(
    ["Column", "Examples", "Filled", "Read as"],
    columns.map((column) =>
      h(
        `tr${kind(column.role)}`,
        h("td.name", column.name),
        h("td.clip.muted.examples", column.examples.map(shown).join("  ·  ")),
        h("td.muted", column.filled === rows ? "all" : column.filled.toLocaleString("en")),
        h("td", role(column)),
      ),
    ),
  );
}

function readingOptions(reading, changed) {
  const controls = Object.entries(READING).map(([key, [title, values]]) => {
    const onchange = ({ target }) => ((reading[key] = target.value || null), changed());
    return field(
      title,
      values ? select([["", "as found"], ...values], { onchange }) : h("input", { onchange }),
    );
  });
  return h(
    "details",
    h("summary.muted.small", "Misread? Choose the sheet, encoding, decimal mark or dates"),
    h("div.row", { style: { marginTop: "8px" } }, controls),
  );
}
