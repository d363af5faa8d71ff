// Every answer, the last first, each of which can be corrected or withdrawn.
import { get, named, post, site } from "./api.js";
import * as dom from "./dom.js";
import { classList, inputFields, resultFields } from "./entry.js";
import { picture, shown, title } from "./rows.js";

const { attempt, button, check, dialog, empty, fill, h, loading, notice, table, toast } = dom;
const PAGE = 50;
const TIME = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
});

export function answers() {
  const [place, message] = [h("div"), h("div")];
  const goals = site.study.goals.map(({ name }) => name);
  const images = named("image");
  const inputs = [...images, ...named("text", "number", "category", "date")].slice(0, 6);
  let [offset, mine] = [0, false];

  const update = (from = offset) =>
    loading(place, "Loading…", async () => {
      const { items } = await get("answered", {
        offset: (offset = from),
        limit: PAGE + 1,
        ...(mine && { by: site.by }),
      });
      if (!items.length && !offset)
        return h(
          "div.card",
          empty("No answers yet", "Each one will be listed here, to check and correct."),
        );
      return h(
        "div.card.stack",
        table(
          ["Row", ...goals, ...inputs, "By", "When", ""],
          items.slice(0, PAGE).map(line),
          ".answers",
        ),
        h(
          "div.row",
          offset > 0 && button("", "Newer", () => update(offset - PAGE)),
          items.length > PAGE && button("", "Older", () => update(offset + PAGE)),
        ),
      );
    });

  function correct(item) {
    const draft = new Map(
      [...goals, ...named("noise")]
        .filter((name) => item.cells[name])
        .map((name) => [name, item.cells[name]]),
    );
    const { fields, failed } = resultFields(item, draft, () => {});
    const form = [
      inputFields(item, draft, () => {}),
      h("div.row", { style: { alignItems: "end" } }, fields, failed),
    ];
    dialog(`Correct ${title(item)}`, form, async () => {
      await post("tell", { answers: [{ id: item.id, values: Object.fromEntries(draft) }] });
      toast("Corrected. The history keeps the old answer.");
      update();
    });
    document.querySelector("dialog label.field input:enabled")?.select();
  }

  const withdraw = (item) =>
    attempt(message, "Not withdrawn.", async () => {
      await post("mark/retract", { ids: [item.id] });
      const undo = () =>
        attempt(message, "Not undone.", async () => (await post("undo"), update()));
      fill(message, notice("", `${title(item)} has no answer now.`, button("", "Undo", undo)));
      update();
    });

  function line(item) {
    const cell = (name) =>
      images.includes(name) && item.cells[name] ? picture(item, name) : shown(item.cells[name]);
    const state = h(`span.tag${item.status === "failed" ? ".bad" : ""}`, item.status);
    return h(
      "tr",
      h("td.clip.muted", title(item), item.audit && [" ", h("span.tag.blue", "audit")]),
      item.status === "answered"
        ? goals.map((name) => h("td.clip", h("b", cell(name))))
        : h("td", { colSpan: goals.length }, state),
      inputs.map((name) => h("td.clip", inputs.length > 1 ? { title: name } : {}, cell(name))),
      h("td.clip.muted", item.by),
      h("td.clip.muted", TIME.format(new Date(item.time))),
      h(
        "td.actions",
        button(".link", "Correct", () => correct(item)),
        button(".quiet", "Withdraw", () => withdraw(item)),
      ),
    );
  }

  update();
  const filter = check("Only mine", {
    onchange: ({ target }) => ((mine = target.checked), update(0)),
  });
  return h(
    "div.stack",
    h("div.row.spread", h("h1", site.study.labelling ? "History" : "Results"), filter),
    message,
    place,
    classList(),
  );
}
