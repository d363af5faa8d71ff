// What the model has learned, and how far it can be trusted.
import { get, post, site } from "./api.js";
import { attempt, count, empty, fill, h, loading, notice, percent } from "./dom.js";
import { plot } from "./rows.js";
import { standing } from "./standing.js";

export function model() {
  const [sections, side] = [h("div.stack"), h("aside.stack")];
  const isAudited = ["classify", "regress"].includes(site.study.goals[0].kind);
  const figures = h("div.stack.tight");
  standing(side, ({ audits, expected_accuracy: own }) =>
    fill(
      figures,
      audits.map(({ text }) => h("p", h("b", text))),
      own && h("p", h("span.big", percent(own)), " right on the rest, by the model's own estimate"),
    ),
  );
  loading(sections, "Testing the model and drawing its plots…", async () => {
    const found = await get("plots");
    return found.note
      ? h("div.card", empty("No model to show yet", found.note))
      : found.sections.map(section);
  });
  return h("div.columns", h("div.stack", isAudited && audit(figures), sections), side);
}

/** So that the type is alike in all of them. */
function atOwnSize(one) {
  const figure = plot(one);
  figure.style.width = `${0.85 * one.svg.match(/width="([\d.]+)pt"/)[1]}px`;
  return figure;
}

const section = ({ title, lines, tiles, plots }) =>
  h(
    "section.card.stack",
    h("h2", title),
    h(
      "div.tiles",
      tiles.map(([value, text]) => h("p.muted.small", h("b", value), text)),
    ),
    h(
      "div",
      lines.map((line) => h("p.muted.small", line)),
    ),
    h("div.plots", plots.map(atOwnSize)),
  );

/** It comes first, since the figures from chosen rows can be far too low. */
function audit(figures) {
  const size = h("input.short", {
    type: "number",
    value: 50,
    min: 1,
    max: 1000,
    required: true,
    "aria-label": "Rows to audit",
  });
  const message = h("div");
  function onsubmit(event) {
    event.preventDefault();
    attempt(message, "", async () => {
      const n = size.valueAsNumber;
      const [tab, drawn] = site.study.labelling
        ? ["Label", (await post("label/audit", { n })).queued]
        : ["the waiting rows", (await post("ask", { n, audit: true })).items.length];
      fill(message, notice(".good", `${count(drawn, "random row")} will come up under ${tab}.`));
    });
  }
  return h(
    "form.card.stack.tight",
    { onsubmit },
    h("h2", "How good is the model really?"),
    figures,
    h(
      "p.muted.small",
      "Rows are chosen for being hard, so the figures below can be far worse than the truth. For a fair one, answer an audit: rows drawn at random, which never train the model.",
    ),
    h("div.row", size, h("button", { type: "submit" }, "Draw random rows")),
    message,
  );
}
