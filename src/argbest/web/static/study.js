// A study's pages, and the list of studies: forms, the grid of results, and keeping up.

import { $, all, attempt, call, drafts, element, follow, number, Refusal, upload } from "./common.js";

const main = () => $("main");
const seen = () => main().dataset.version;
const post = (action, body) => call(`${main().dataset.study}/${action}`, body);
const draftKey = () => `argbest ${seen().split(".")[0]}`;
const cells = () => all("#grid [data-column], [data-action=totals] input");
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
let askKey = newKey();

function say(text, kind = "done") {
  $("#notice").replaceChildren(...(text ? [element("p", { class: kind }, text)] : []));
}

function resultOf(row) {
  const result = { id: Number(row.dataset.trial) };
  let word = "";
  for (const input of all("[data-column]", row).filter((each) => each.value.trim())) {
    const column = input.dataset.column;
    if ("outcome" in input.dataset) (result.outcomes ??= {})[column] = number(input.value);
    else if (column === "note") result.columns = { notes: input.value };
    else if (column === "word") word = input.value;
    else result[column] = number(input.value);
  }
  if (word && result.reward) {
    const message = `Trial ${result.id} has a result, and is also marked as having none.`;
    throw new Refusal({ message, cells: [{ id: result.id, column: "reward", message }] });
  }
  return word ? { ...result, reward: word } : result;
}

function figuresIn(place) {
  const typed = all("input", place).filter((input) => input.value.trim());
  return typed.length ? Object.fromEntries(typed.map((input) => [input.dataset.column, number(input.value)])) : null;
}

function forget(inputs) {
  const kept = drafts.read(draftKey());
  for (const input of inputs) delete kept[input.id];
  drafts.write(draftKey(), kept);
}

const actions = {
  async ask(form) {
    const { count, plate } = form.elements;
    const body = { count: count.value.trim(), plate: plate.value || null };
    const asked = await post("ask", { ...body, key: `${askKey} ${body.count}` });
    askKey = newKey();
    return asked.plain;
  },

  async tell(form) {
    const rows = all("tr[data-trial]", form).filter((row) => resultOf(row).reward);
    if (!rows.length) throw new Refusal({ message: "Enter at least one result first." });
    const worst = number(form.elements.worst.value) || null;
    try {
      await post("tell", { results: rows.map(resultOf), worst, seen: seen() });
    } catch (error) {
      if (error.option === "worst") $("#worst-field").hidden = false;
      throw error;
    }
    forget(rows.flatMap((row) => all("[data-column]", row)));
    return rows.length === 1 ? "Saved 1 result." : `Saved ${rows.length} results.`;
  },

  async sheet(form) {
    const told = await post("tell-sheet", { upload: await upload(form.sheet.files[0]), seen: seen() });
    return told.read.join(" ");
  },

  async totals(form) {
    const period = form.elements.period.value;
    const cumulative = JSON.parse(form.elements.cumulative.value || "null");
    const totals = all("tr[data-arm]", form).filter(figuresIn).map((row) => ({ arm: row.dataset.arm, period, cumulative, ...figuresIn(row) }));
    if (!totals.length) throw new Refusal({ message: "Enter at least one total first." });
    await post("totals", { totals, seen: seen() });
    forget(all("input", form));
    return `Saved the totals of ${period}.`;
  },

  async correct(form) {
    await post("tell", { results: [resultOf(form)], correct: true, seen: seen() });
    return `Corrected trial ${form.dataset.trial}.`;
  },

  async correctTotal(form) {
    const { arm, period } = form.dataset;
    await post("totals", { totals: [{ arm, period, ...figuresIn(form) }], correct: true, seen: seen() });
    return `Corrected ${arm} in ${period}.`;
  },

  async amend(form) {
    const { factor, ...changes } = Object.fromEntries(new FormData(form));
    if (factor) changes.add_level = `${factor}=${number(changes.add_level)}`;
    for (const input of all("input.number", form)) changes[input.name] = number(input.value);
    await post("amend", { ...changes, seen: seen() });
    return "The study was changed.";
  },
};

function restore() {
  if (!main().dataset.study) return;
  const kept = drafts.read(draftKey());
  for (const input of cells()) input.value = kept[input.id] ?? input.value;
  if ($("#tab-trials[aria-current]")) reportOvertaken(kept);
  if ($("#forecast")) showForecast($("#forecast"));
}

// A draft whose trial is no longer waiting was overtaken by someone else's entry, or by its own.
async function reportOvertaken(kept) {
  const gone = Object.keys(kept).filter((id) => /^(reward|word)-/.test(id) && !document.getElementById(id));
  if (!gone.length) return;
  const { trials } = await call(`${main().dataset.study}/trials`);
  const worded = (word) => (word === "abandoned" ? "lost" : word);
  const notes = [];
  for (const id of gone) {
    const [trial, typed] = [Number(id.split("-")[1]), worded(number(kept[id]).toLowerCase())];
    const theirs = trials.find((each) => each.id === trial);
    if (theirs?.outcome === "pending") continue;
    const entry = theirs?.outcome === "told" ? theirs.reward : worded(theirs?.outcome);
    if (entry !== typed && entry !== Number(typed)) notes.push(`You had typed ${typed} for trial ${trial}, but it was entered as ${entry}.`);
    forget([{ id }]);
  }
  if (notes.length) say(`${notes.join(" ")} If that is wrong, correct it under Results.`, "warning");
}

async function showForecast(place) {
  const found = await follow(`${main().dataset.study}/forecast`, {}, place).catch(() => null);
  const size = found?.remaining_is_floor ? "over" : "roughly";
  const trials = found?.remaining && Number(found.remaining.toPrecision(2)).toLocaleString("en");
  place.replaceChildren(trials ? `${size} ${trials}` : "not known yet");
}

let shown = main().outerHTML;

async function refresh() {
  const text = await (await fetch(location.href)).text();
  const fresh = $("main", new DOMParser().parseFromString(text, "text/html"));
  if (fresh.outerHTML === shown) return;
  const focused = document.activeElement.id;
  shown = fresh.outerHTML;
  main().replaceWith(fresh);
  restore();
  if (focused) (document.getElementById(focused) ?? fresh).focus({ preventScroll: true });
}

async function keepUp() {
  const typed = all("main input:not([type=checkbox]), main [data-column]").some(
    (input) => input.value !== (input.defaultValue ?? ""),
  );
  if (document.hidden || $("[aria-busy=true]")) return;
  if ("home" in main().dataset) return refresh();
  if (!main().dataset.study) return;
  const now = await call(`${main().dataset.study}/version`);
  if (now.version === seen() && now.disputes.length === Number(main().dataset.disputes)) return;
  if (!typed) return refresh();
  if (!$("#notice .warning")) say("Someone else has changed this study. What you typed is kept.", "warning");
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  event.preventDefault();
  attempt(form, async () => {
    say("");
    const message = await actions[form.dataset.action](form);
    say(message);
    await refresh().catch(() => {});
    if (form.dataset.action === "ask") $("#grid input")?.focus();
    else scrollTo(0, 0);
  });
});

function keep(input) {
  const { [input.id]: _, ...others } = drafts.read(draftKey());
  drafts.write(draftKey(), input.value ? { ...others, [input.id]: input.value } : others);
}

document.addEventListener("input", ({ target }) => cells().includes(target) && keep(target));
document.addEventListener("click", ({ target }) => target.id === "print" && print());

// Paste a block of cells from here downwards.
document.addEventListener("paste", (event) => {
  const start = event.target.closest?.("#grid tr");
  const lines = event.clipboardData.getData("text").replace(/\r?\n$/, "").split(/\r?\n/);
  if (!start || (lines.length === 1 && !lines[0].includes("\t"))) return;
  event.preventDefault();
  const rows = all("#grid tbody tr").slice(start.sectionRowIndex);
  const first = all("input", start).indexOf(event.target);
  const table = lines.map((line) => line.split("\t"));
  if (table.length > rows.length || table.some((line) => first + line.length > all("input", start).length)) {
    return say("That is more than fits from this cell on, so nothing was pasted. Copy only the results.", "warning");
  }
  table.forEach((line, down) => line.forEach((text, across) => {
    const input = all("input", rows[down])[first + across];
    input.value = text.trim();
    keep(input);
  }));
});

// Enter and the arrows move down and up, as in a spreadsheet. Enter on the last line saves.
document.addEventListener("keydown", (event) => {
  const step = { Enter: 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !event.target.matches("#grid input")) return;
  const row = event.target.closest("tr");
  const next = step > 0 ? row.nextElementSibling : row.previousElementSibling;
  if (!next) return;
  event.preventDefault();
  all("input", next)[all("input", row).indexOf(event.target)].focus();
});

restore();
setInterval(() => keepUp().catch(() => {}), 2000);
