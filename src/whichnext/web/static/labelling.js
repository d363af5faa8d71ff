// One item at a time. The next one appears only once the label is on the disk.
import { post, site } from "./api.js";
import { labellingAside } from "./aside.js";
import { classFinder } from "./classes.js";
import { busy, button, empty, failure, fill, h, notice } from "./dom.js";
import { answerOf, content, title } from "./rows.js";

const KEYS = [..."1234567890"];
const [POLL, RENEW] = [250, 5 * 60_000];
const session = crypto.getRandomValues(new Uint32Array(4)).join("-");
let unsaved = null; // a label that could not be saved; it outlives a visit to another tab

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
addEventListener(
  "pagehide",
  () => site.study?.labelling && post("label/leave", { session }, { keepalive: true }),
);

export function labelling(signal) {
  const hasClasses = site.study.goals[0].kind !== "regress";
  const card = h(
    "section.card.item.stack",
    { "aria-live": "polite" },
    busy("Choosing the first rows…"),
  );
  const [choices, problem, warning] = [h("div.choices"), h("div"), h("div")];
  let [now, offered, waiting, timer] = [{ item: null, classes: [] }, new Map(), false, null];

  /** Keys that come while a call is out were meant for a row that is not on screen yet. */
  function call(path, data, failed, done = () => {}) {
    if (waiting) return false;
    waiting = true;
    clearTimeout(timer);
    const slow = setTimeout(() => card.classList.add("stale"), 400);
    post(`label/${path}`, { session, ...data })
      .then((reply) => (fill(problem), done(reply), show(reply)), failed)
      .finally(() => {
        waiting = false;
        clearTimeout(slow);
        card.classList.remove("stale");
      });
    return true;
  }

  function next(id) {
    if (unsaved) return;
    call("next", { id }, (error) =>
      fill(
        problem,
        failure(error.message, () => next()),
      ),
    );
  }

  /** Null skips. */
  function label(value, item = now.item) {
    if (!item) return false;
    const given = value === null ? "skipped" : String(value);
    function failed(error) {
      unsaved = { value, item };
      const retry = button("", ["Try again", h("kbd", "R")], () => label(value, item));
      const drop = button(".quiet", "Discard", () => ((unsaved = null), next()));
      show({ ...now, item });
      fill(
        problem,
        notice(".bad", [h("b", `“${given}” is not saved. `), error.message], retry, drop),
      );
    }
    const [path, data] = value === null ? ["skip", {}] : ["answer", { value }];
    return call(path, { id: item.id, ...data }, failed, () => {
      unsaved = null;
      amount.value = "";
      aside.noted(item, given);
    });
  }

  function undo() {
    if (unsaved) return;
    const failed = (error) => fill(problem, failure(`Not undone. ${error.message}`));
    call("undo", {}, failed, ({ item }) =>
      aside.noted(item, item.status === "pending" ? undefined : answerOf(item)),
    );
  }

  function show(reply) {
    if (signal.aborted) return;
    const { item, state } = (now = reply);
    const names = now.classes.map(([name]) => name);
    // Few classes keep their keys. Among many, the keys go to the model's likeliest.
    const likely = (item?.likely ?? []).map(([name]) => name);
    offered = byKey(item && names.length <= KEYS.length ? names : likely);
    const chosen = unsaved ? unsaved.value : Object.values(item?.answer ?? {})[0];
    const choice = ([key, name]) =>
      h(
        "button",
        { onclick: () => label(name), "aria-pressed": name === chosen },
        h("kbd", key),
        String(name),
      );
    fill(choices, [...offered].map(choice));
    fill(
      card,
      item ? body(item) : state === "busy" ? busy("Choosing the next rows…") : finished(now.counts),
    );
    fill(
      warning,
      now.problem
        ? notice(".warn", `The model fails, so it learns nothing new: ${now.problem}`)
        : now.at_random && h("p.muted.small", "Items come at random until the model is ready."),
    );
    if (now.counts) aside.showProgress(now);
    skip.disabled = !item;
    if (item && !offered.size) (hasClasses ? finder.input : amount).focus();
    const isSettled = item && item.status !== "pending";
    if (!unsaved && !isSettled)
      timer = setTimeout(renew, item ? RENEW : state === "busy" ? POLL : 20 * POLL);
  }

  const renew = () => signal.aborted || next();

  function body(item) {
    const isSettled = item.status !== "pending";
    return [
      h(
        "div.row",
        h("span.caption.grow", title(item)),
        item.audit && h("span.tag.blue", { title: item.why }, "audit"),
        isSettled && [
          h("span.tag.blue", `${answerOf(item)}, by ${item.by}`),
          button(".quiet", ["Keep it", h("kbd", "Esc")], () => next()),
        ],
      ),
      h("div.stack", content(item)),
    ];
  }

  function open(id) {
    document.activeElement.blur();
    next(id);
  }

  /** Among many classes the box keeps the focus, and must not swallow the keys on the buttons. */
  const isIdle = (input) =>
    input === finder.input &&
    !input.value &&
    now.classes.length > KEYS.length &&
    now.classes.every(([name]) => !/(^|[\s_-])\d/.test(name));

  function onkeydown(event) {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const name = offered.get(event.key);
    const isTyping = event.target.matches(".finder input") && !(isIdle(event.target) && name);
    if (isTyping || document.querySelector("dialog")) return;
    const act = {
      s: () => label(null),
      u: undo,
      r: () => unsaved && label(unsaved.value, unsaved.item),
      f: () => aside.query.select(),
      "/": () => (hasClasses ? finder.input : amount).focus(),
      escape: () => next(),
    }[event.key.toLowerCase()];
    if (name === undefined && !act) return;
    event.preventDefault();
    act ? act() : label(name);
  }

  const aside = labellingAside(open);
  const finder = classFinder(
    () => now.classes.map(([name]) => name),
    (name) => {
      if (now.classes.length <= KEYS.length) finder.input.blur();
      return label(name);
    },
  );
  const amount = h("input", {
    type: "number",
    step: "any",
    required: true,
    "aria-label": site.study.goals[0].name,
  });
  const rating = h(
    "form.row.grow",
    {
      onsubmit: (event) => (event.preventDefault(), label(amount.valueAsNumber)),
      onkeydown: ({ key }) => key === "Escape" && amount.blur(),
    },
    h("b", site.study.goals[0].name),
    amount,
    h("button.primary", { type: "submit" }, "Save"),
  );
  const skip = button("", ["Skip", h("kbd", "S")], () => label(null));
  document.addEventListener("keydown", onkeydown, { signal });
  unsaved ? label(unsaved.value, unsaved.item) : next();
  return h(
    "div.columns",
    h(
      "div.stack",
      card,
      problem,
      choices,
      h(
        "div.row",
        hasClasses ? finder.element : rating,
        skip,
        button("", ["Undo", h("kbd", "U")], undo),
      ),
      warning,
    ),
    aside.element,
  );
}

/** A class that is named by a digit has that key, or pressing 3 could give the class 5. */
function byKey(names) {
  const free = KEYS.filter((key) => !names.some((name) => String(name) === key));
  const pairs = names.map((name) => [KEYS.includes(`${name}`) ? `${name}` : free.shift(), name]);
  return new Map(pairs.sort(([a], [b]) => KEYS.indexOf(a) - KEYS.indexOf(b)));
}

function finished({ open, pending }) {
  if (open) return empty("The budget is spent", "Raise it with whichnext edit to go on.");
  if (pending)
    return empty("Nothing is left for you", "The last rows are with other people, or in a batch.");
  return empty("Every row is done", "Download the labels from the menu above.");
}
