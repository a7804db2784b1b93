// Pasted or uploaded results. The server reads them, and they are shown in place before they are saved.

import { $, all, clearErrors, element, Refusal, showError, upload } from "./common.js";
import { enter, show, undoing } from "./grid.js";
import { plural, post } from "./page.js";
import { colour } from "./plates.js";

const ORDERS = { plate: "on the plate, from this well", list: "down the list, from this row", trial: "by the trial numbers beside them" };
const WORDS = { pending: "no entry", abandoned: "lost", later: "" };
const worded = (entry) => WORDS[entry] ?? String(entry);
const isValue = (cell) => /^(left|right|tie|[-+\u2212$\u20ac\u00a3]*[\d.,' ]*(e[-+]?\d+)? ?%?|failed|lost|nan|n\/?a|ov\w*|#\S*)$/i.test(cell.trim());
let source, request, found, latest;

// Bare values say nothing of their trials. Return the orders that they could be meant in, likeliest first.
function ordersOf(cells, input) {
  if (!cells.flat().every(isValue) || (cells[0][0] === "" && cells[0][1] === "1")) return [];
  const [trial, width] = [input.dataset.mirror ?? input.closest("tr").dataset.trial, Math.max(...cells.map((line) => line.length))];
  const well = $(`[data-mirror="${trial}"]`)?.closest("td");
  const [plate, firsts] = [well?.closest("tbody"), cells.map((line) => line[0].trim())];
  const fits = well && well.parentNode.sectionRowIndex + cells.length <= plate.rows.length && well.cellIndex + width <= well.parentNode.cells.length;
  const isPlateLike = fits && (input.dataset.mirror || width > 2 || cells.length === plate.rows.length);
  const hasIds = width > 1 && width <= $("#grid tr[data-trial]").querySelectorAll("input").length + 1 && new Set(firsts).size === firsts.length && firsts.every((id) => /^\d+$/.test(id) && $(`#reward-${Number(id)}`));
  const orders = [isPlateLike && width > 2 && "plate", hasIds && "trial", isPlateLike && "plate", "list", fits && "plate"];
  return [...new Set(orders.filter(Boolean))];
}

// Label them as a sheet would be, so that the server reads them as it reads any other.
function labelled({ cells, input }, order) {
  const trial = input.dataset.mirror ?? input.closest("tr").dataset.trial;
  const well = $(`[data-mirror="${trial}"]`)?.closest("td");
  const lines = (rows) => rows.map((row) => row.join("\t")).join("\n");
  if (order === "plate") {
    const letters = all("tbody th", well.closest("table")).slice(well.parentNode.sectionRowIndex);
    const numbers = Array.from({ length: Math.max(...cells.map((line) => line.length)) }, (_, at) => well.cellIndex + at);
    const text = lines([["", ...numbers], ...cells.map((line, at) => [letters[at].textContent, ...line])]);
    return { text, plate: well.closest("[data-plate]").dataset.plate };
  }
  const row = $(`#grid tr[data-trial="${trial}"]`);
  const inputs = all("input", row).slice(Math.max(all("input", row).indexOf(input), 0));
  const titles = inputs.map((each) => (each.id.startsWith("note-") ? $("#grid").dataset.note : each.dataset.column));
  const ids = all("#grid tr[data-trial]").map((each) => each.dataset.trial);
  const rows = order === "trial" ? cells : cells.map((line, at) => [ids[ids.indexOf(trial) + at], ...line]);
  if (rows.some((line) => !line[0] || line.length > (target() === "reward" ? titles.length + 1 : 2))) {
    throw new Refusal({ message: `These are ${plural(cells.length, "line")} of ${plural(cells[0].length, "value")}, which is more than fits from this cell on. Copy only the results, and paste them in the first result's cell.` });
  }
  const width = Math.max(...rows.map((line) => line.length));
  return { text: lines([["Trial", "Result", ...titles.slice(1, width - 1)], ...rows]) };
}

async function preview() {
  const [form, turn] = [$("#sheet-form"), (latest = {})];
  clearErrors(form);
  $("#upload").disabled = true;
  for (const place of ["#reading", "#landing"]) $(place).replaceChildren();
  if (!source) return;
  try {
    const given = Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
    const { plate, value, worst, ...dialect } = given;
    for (const name of ["plate", "header_line"].filter((each) => !/^\d*$/.test(given[each] ?? ""))) {
      throw new Refusal({ message: "Give a whole number here, or leave it empty.", option: name });
    }
    const { text, plate: own } = source.cells ? labelled(source, $("#order").value) : source;
    if (text?.includes("\t")) dialect.delimiter ??= "tab";
    const body = { upload: await upload(source.file ?? new File([text], "the pasted text")), plate: plate ?? own, value, dialect };
    const answer = await post("preview-sheet", body);
    if (turn !== latest) return;
    [request, found] = [body, answer];
    display();
  } catch (error) {
    if (turn !== latest) return;
    if (all("#dialect label").some((label) => error.message.includes(`\u201c${label.textContent}\u201d`))) $("#dialect").open = true;
    showError(form, error);
  }
}

const outcomes = () => all("#grid tr[data-trial]:first-child [data-outcome]").map((input) => input.dataset.column);
const titleOf = (column) => all("#grid [data-title]").find((title) => title.dataset.title === column).textContent;
const isSame = ({ reward, before, outcomes: own = {} }) =>
  (reward === "later" || worded(reward) === worded(before.reward)) && Object.entries(own).every(([name, value]) => before.outcomes?.[name] === value);

// The earlier values that a line would change.
function replaced({ reward, before, outcomes: own = {} }) {
  const pairs = [[reward, before.reward], ...Object.entries(own).map(([name, value]) => [value, before.outcomes?.[name] ?? ""])];
  return pairs.filter(([now, was]) => now !== "later" && !["", "pending"].includes(was) && worded(now) !== worded(was)).map(([, was]) => was);
}

// One column of a study that measures several fills in the grid, to be saved with the others.
const target = () => source.input?.dataset.column ?? "reward";
const isPartial = () =>
  (outcomes().length > 0 || target() !== "reward") && found.results.every((each) => !each.outcomes) && found.results.some((each) => typeof each.reward === "number");

function remarkOn(result) {
  if (isPartial()) return ["", ""];
  if (result.faults.length) return [result.faults.map((fault) => fault.message).join(" "), "fault"];
  if (isSame(result)) return ["Already entered", ""];
  const odd = result.is_odd ? "Far from the other results. " : "";
  const replaces = replaced(result).length ? `Replaces ${replaced(result).map(worded).join(", ")}` : "";
  return [odd + replaces, odd || replaces ? "odd" : ""];
}

function display() {
  const { results, read } = found;
  const remarks = new Map(results.map((each) => [each, remarkOn(each)]));
  const count = (test) => results.filter(test).length;
  const [faults, odd] = ["fault", "odd"].map((kind) => results.filter((each) => remarks.get(each)[1] === kind));
  const first = (some) => some.slice(0, 4).map((each) => `${worded(each.reward)} in ${each.well ?? `trial ${each.id}`}`).join(", ");
  const ids = new Set(results.map((each) => each.id));
  const waiting = all("#grid tr[data-trial]:not(.saved)").filter((row) => !ids.has(Number(row.dataset.trial))).length;
  const warnings = [
    ...read.filter((text) => !text.startsWith("Read ")),
    faults.length && `Nothing can be saved until this is fixed: ${first(faults)}. ${remarks.get(faults[0])[0]}`,
    odd.length && `Check ${plural(odd.length, "value")}: ${first(odd)}. The table below says why.`,
  ];
  $("#reading").replaceChildren(
    element("p", {}, read.find((text) => text.startsWith("Read ")) ?? "", waiting ? ` That leaves ${plural(waiting, "trial")} waiting.` : ""),
    ...warnings.filter(Boolean).map((text) => element("p", { class: "warning" }, text)),
    ...(isPartial() ? [columnChoice()] : []),
  );
  const rank = (each) => ["", "odd", "fault"].indexOf(remarks.get(each)[1]);
  $("#landing").replaceChildren(...platesOf(results), tableOf(results.toSorted((a, b) => rank(b) - rank(a)), remarks));
  const replacing = count((each) => replaced(each).length);
  const saving = results.length ? `Save ${plural(count((each) => !isSame(each)), "result")}` : "Save any notes";
  $("#upload").textContent = isPartial() ? "Fill in the grid" : saving + (replacing ? `, replacing ${replacing}` : "");
  $("#upload").disabled = faults.length > 0;
}

function columnChoice() {
  const choice = element("select", { id: "column" }, ...all("#grid [data-title]").map((title) => element("option", { value: title.dataset.title }, title.textContent)));
  choice.value = target();
  return element("div", { class: "field" }, element("label", { for: "column" }, "These values are"), choice);
}

function tableOf(results, remarks) {
  const hasWells = results.some((each) => each.well);
  const others = isPartial() ? [] : outcomes();
  const titles = ["Trial", ...(hasWells ? ["Well"] : []), "Option", isPartial() ? "Value" : titleOf("reward"), ...others.map(titleOf), "Remark"];
  const rows = results.slice(0, 1536).map((each) => {
    const well = hasWells ? [each.well ? `${each.plate}: ${each.well}` : ""] : [];
    const cells = [each.id, ...well, each.option, worded(each.reward), ...others.map((name) => each.outcomes?.[name] ?? ""), remarks.get(each)[0]];
    return element("tr", { class: remarks.get(each)[1] }, ...cells.map((cell) => element("td", {}, String(cell))));
  });
  const head = element("thead", {}, element("tr", {}, ...titles.map((title) => element("th", { scope: "col" }, title))));
  const table = element("table", {}, head, element("tbody", {}, ...rows));
  return element("div", { class: "scroll", role: "region", "aria-label": "Where each value lands", tabindex: 0 }, table);
}

function platesOf(results) {
  const cards = all("#entries .plate-card").filter((card) => results.some((each) => each.plate === Number(card.dataset.plate)));
  return cards.map((card) => {
    const copy = card.cloneNode(true);
    const own = new Map(results.filter((each) => each.plate === Number(card.dataset.plate)).map((each) => [each.well, each]));
    $("label", copy).remove();
    $(".scroll", copy).ariaLabel = `Plate ${card.dataset.plate}, with the new values`;
    for (const well of all("td[data-well]", copy)) {
      well.replaceChildren(element("data", {}, own.has(well.dataset.well) ? worded(own.get(well.dataset.well).reward) : ""));
    }
    colour(copy, "result");
    return copy;
  });
}

export async function sheet(form) {
  if (isPartial()) {
    for (const each of found.results) enter(each.id, worded(each.reward), $("#column").value);
    $("#importer").close();
    return show();
  }
  const changed = found.results.filter((each) => !isSame(each));
  const correct = changed.some((each) => replaced(each).length);
  const body = { ...request, correct, worst: form.elements.worst.value.trim() || null, seen: found.version };
  const { version } = await post("tell-sheet", body).catch(async (error) => {
    if (["stale", "conflict"].includes(error.code)) await preview();
    throw error;
  });
  $("#importer").close();
  return [`Saved ${plural(changed.length, "result")}.`, ...(changed.length ? [undoing(changed.map((each) => each.before), version)] : [])];
}

function open(from, orders = []) {
  source = from;
  $("#sheet-form").reset();
  $("#source").hidden = Boolean(from);
  $("#order-field").hidden = orders.length < 2;
  $("#order").replaceChildren(...orders.map((order) => element("option", { value: order }, ORDERS[order])));
  $("#importer").showModal();
  preview();
}

document.addEventListener("paste", (event) => {
  const input = event.target;
  const text = event.clipboardData.getData("text").replace(/\r?\n$/, "");
  if (!input.matches?.("#grid input.number, [data-mirror]") || !/[\t\n]/.test(text)) return;
  event.preventDefault();
  const cells = text.split(/\r?\n/).map((line) => line.split("\t"));
  const orders = ordersOf(cells, input);
  open(orders.length ? { cells, input } : { text, input }, orders);
});

document.addEventListener("click", ({ target }) => {
  if (target.id === "import") open(null);
  if (target.matches("[data-close]")) $("#importer").close();
});

let pause;
document.addEventListener("input", ({ target }) => {
  if (!target.closest("#sheet-form") || target.name === "worst" || target.id === "column") return;
  if (target.id === "pasted") source = target.value.trim() ? { text: target.value } : null;
  if (target.id === "sheet") source = target.files[0] ? { file: target.files[0] } : null;
  if (target.id === "pasted" || target.id === "sheet") $(target.id === "sheet" ? "#pasted" : "#sheet").value = "";
  $("#upload").disabled = true;
  clearTimeout(pause);
  pause = setTimeout(preview, 250);
});
