// The next batch, with a field for each result.
import { download, get, post, refresh, site, upload } from "./api.js";
import * as dom from "./dom.js";
import { classList } from "./entry.js";
import { rangeEditor } from "./ranges.js";
import { run } from "./run.js";
import { standing } from "./standing.js";

const { attempt, button, count, fill, h, notice } = dom;

/** What has been typed and not saved, by id. It outlives a reload. */
function keptDrafts() {
  const key = `whichnext drafts ${site.study.identity}`;
  const kept = JSON.parse(localStorage.getItem(key) ?? "[]");
  const drafts = new Map(kept.map(([id, cells]) => [id, new Map(cells)]));
  const keep = () =>
    localStorage.setItem(key, JSON.stringify([...drafts].map(([id, cells]) => [id, [...cells]])));
  return { drafts, keep };
}

export function experiments() {
  const { drafts, keep } = keptDrafts();
  const [list, side] = [h("div.stack.tight"), h("aside.stack")];
  const [message, problem, summary] = [h("div"), h("div"), h("p.muted")];
  const size = h("input.short", { type: "number", value: 4, min: 1, max: 1000, required: true });
  const more = h("button", { type: "submit" }, "Suggest");
  const save = h("button.primary", { type: "submit" }, "Save results");
  const saving = h(
    "div.saving.stack.tight",
    { hidden: true },
    problem,
    h("div.row", h("span.grow"), save),
  );
  let items = [];

  const filled = () =>
    items.filter(({ id }) => site.study.goals.some(({ name }) => drafts.get(id)?.has(name)));

  function changed() {
    keep();
    const ready = filled().length;
    fill(save, ready ? `Save ${count(ready, "result")}` : "Save results").disabled = !ready;
  }

  async function load() {
    const [pending] = await Promise.all([get("pending"), refresh()]);
    items = pending.items;
    const { counts } = site.study;
    const parts = [
      `${counts.answered.toLocaleString("en")} answered`,
      counts.failed && `${counts.failed} failed`,
    ];
    parts.push(
      `${pending.total} waiting`,
      !site.study.is_space && `${counts.open.toLocaleString("en")} untried`,
    );
    fill(summary, parts.filter(Boolean).join(" · "));
    saving.hidden = !items.length;
    more.className = items.length ? "" : "primary";
    for (const { id } of items) if (!drafts.has(id)) drafts.set(id, new Map());
    changed();
    if (!items.length) return nothingWaiting();
    const rest = pending.total - items.length;
    return [
      items.map((item) => run(item, items, drafts.get(item.id), changed, cancel)),
      rest > 0 && notice("", `${count(rest, "more row")} will show once these are saved.`),
    ];
  }

  function update() {
    standing(side);
    return dom.loading(list, "Loading…", load);
  }

  const act = (prefix, work) => attempt(message, prefix, async () => (await work(), update()));
  const undo = () => act("Not undone.", async () => (await post("undo"), dom.toast("Undone.")));
  const cancel = (id) =>
    act("Not cancelled.", async () => {
      await post("mark/cancel", { ids: [id] });
      fill(message, notice("", `Cancelled id ${id}.`, button("", "Undo", undo)));
    });
  const report = (told) =>
    fill(
      message,
      notice(
        ".good",
        [`Saved ${count(told.answered.length, "result")}.`, ...told.remarks].join(" "),
        told.answered.length + told.added.length > 0 && button("", "Undo", undo),
      ),
    );
  const sheet = (path) => () =>
    dom.chooseFile((file) =>
      act("Nothing was saved.", async () => report(await upload(path, file))),
    );

  async function suggest(event) {
    event.preventDefault();
    more.disabled = true;
    await attempt(message, "", async () => {
      fill(message, notice("", "Fitting the model and choosing…", h("div.spinner")));
      await post("ask", { n: size.valueAsNumber });
      await dom.loading(list, "Loading…", load);
      fill(message);
    });
    more.disabled = false;
  }

  async function tell(event) {
    event.preventDefault();
    const answers = filled().map(({ id }) => ({ id, values: Object.fromEntries(drafts.get(id)) }));
    save.disabled = true;
    await attempt(problem, "Not saved; your entries are kept.", async () => {
      report(await post("tell", { answers }));
      for (const { id } of answers) drafts.delete(id);
      await update();
      message.scrollIntoView({ block: "nearest" });
    });
    changed();
  }

  function changeRanges() {
    const ranges = rangeEditor(site.study.space);
    dom.dialog("Ranges for the next suggestions", ranges.element, async () => {
      await post("space", { space: ranges.value() });
      dom.toast("The ranges are changed. Every result is kept.");
      update();
    });
  }

  const others = dom.menu("More", [
    [
      "Download the waiting rows to fill in",
      () => attempt(message, "", () => download("pending.xlsx")),
    ],
    ["Upload the filled-in sheet…", sheet("tell")],
    ["Add rows from a spreadsheet…", sheet("add")],
    site.study.space && ["Change the ranges…", changeRanges],
    ["Undo my last change", undo],
  ]);
  update();
  return h(
    "div.columns",
    h(
      "div.stack",
      h(
        "div.row",
        h("div.grow", h("h1", dom.capital(site.study.aim)), summary),
        h("form.row", { onsubmit: suggest }, h("label.check.muted", "Batch of", size), more),
        others,
      ),
      message,
      h("form", { onsubmit: tell }, list, saving, classList()),
    ),
    side,
  );
}

function nothingWaiting() {
  const { counts, is_space } = site.study;
  const [heading, text] =
    counts.open || is_space
      ? ["Nothing is waiting for a result", "Say how many you can run at once, and press Suggest."]
      : ["Every row has been tried", "Add rows from a spreadsheet, under More, to go on."];
  return h("div.card", dom.empty(heading, text));
}
