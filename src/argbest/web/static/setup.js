// The steps that set up a study, or that analyse results in hand.

import "./charts.js";
import { $, all, call, drafts, element, follow, number, Refusal } from "./common.js";
import { copyOf } from "./setup/copy.js";
import { forgetLevels, offerFactors, recognise, showLevels, validateFactors, validateRules } from "./setup/factors.js";
import * as parts from "./setup/form.js";
import { lines } from "./setup/levels.js";
import { updateOffers } from "./setup/offers.js";
import { isLimit, request } from "./setup/request.js";
import { columnsByRole, DIALECT, readSheet, send, showFiles, showPreview, validateSheet } from "./setup/sheet.js";

const { addRow, applies, arrange, control, fault, form, read, rowsOf, scopeOf, write } = parts;
const collected = "collected" in form.dataset;
const DRAFT = `argbest ${location.pathname}`;
const steps = () => all(".step", form).filter(applies);
let current = $(".step", form);
let known = null; // The problem as the server last understood it.
let work = Promise.resolve();
let waiting = 0;

function requestUpTo(step) {
  const later = all(".step", form).slice(all(".step", form).indexOf(step) + 1);
  return request(read(form, (node) => applies(node) && !later.includes(node.closest(".step"))), known, collected);
}

// Bring all that depends on the answers up to date, and keep them for a reload.
function update() {
  const source = control("source").value;
  const kind = source === "upload" ? control("shape").value : source === "like" && control("copied").value === "scores" ? "scores" : source;
  const factored = kind === "like" ? known?.factors.length > 0 : ["factors", "space", "campaigns", "runs"].includes(kind);
  write({ kind, factored: String(factored), blocked: String(known?.blocks.length > 0) });
  write({ users: String(kind === "trials" && Boolean(columnsByRole(kind).user)) });
  rowsOf("outcomes").forEach((row, at) => (control("first", row).value = !at));
  arrange();
  showLevels();
  showFiles();
  const titles = steps().map((step) => step.dataset.title);
  if ($("#steps").dataset.titles !== String([titles, current.id])) showSteps();
  $("#steps").dataset.titles = [titles, current.id];
  drafts.write(DRAFT, { answers: read(form, () => true), step: current.id });
}

function showSteps() {
  $("#steps").replaceChildren(...steps().map((step) => {
    const button = element("button", { type: "button", ...(step === current && { "aria-current": "step" }) }, step.dataset.title);
    button.onclick = () => act(() => goTo(step));
    return element("li", {}, button);
  }));
  $("#back").hidden = current === steps()[0];
  $("#next").textContent = current === steps().at(-1) ? "Start the study" : current.id === "step-answer" ? "Go on from here" : "Next";
}

function show(step) {
  if (step !== current) for (const cancel of all(".step .cancel")) cancel.click();
  current.classList.remove("current");
  (current = step).classList.add("current");
  update();
}

// Actions take turns, so that Next waits for an upload. A refusal is shown at the control that it is about.
function act(action) {
  form.ariaBusy = Boolean(++waiting);
  work = work.then(action).catch(blame).finally(() => {
    update();
    form.ariaBusy = Boolean(--waiting);
  });
}

function blame(error) {
  if (!(error instanceof Refusal)) {
    reportError(error);
    return blame(new Refusal({ message: "Something went wrong on this page. What you typed is kept. Reload it, and try again." }));
  }
  const reached = steps().slice(0, steps().indexOf(current) + 1).reverse();
  const places = reached.flatMap((step) => all(`[data-option~="${CSS.escape(error.option ?? "none")}"]`, step));
  const isFilled = (place) => !place.matches(".rows") || $(".line", place);
  const node = error.node ?? places.filter(applies).find(isFilled) ?? current;
  show(node.closest(".step") ?? current);
  parts.clearErrors();
  parts.showError(node, error.message);
}

function validateOutcomes() {
  const rows = rowsOf("outcomes").filter(applies);
  const given = rows.map((row) => read(row));
  given.forEach(({ name, margin, sd, likely_sd, low, high }, at) => {
    const refuse = (field, message) => {
      if (message) throw fault(control(field, rows[at]), message);
    };
    refuse("name", !name && rows.length > 1 && "Fill in “Name”, to tell the outcomes apart.");
    refuse("name", /[:=<>]/.test(name) && (at || rows.length > 1 || given[0].goal === "target") && "An outcome's name cannot hold : = < or >.");
    refuse("margin", margin && number(margin) < 0 && "“Margin” cannot be below 0.");
    refuse(sd ? "sd" : "likely_sd", (sd || likely_sd) && number(sd || likely_sd) <= 0 && "This must be above 0. If repeats do not vary, choose “Hardly at all”.");
    refuse("high", high && number(high) - number(low) <= 0 && "“Highest possible” must be above “Lowest possible”.");
  });
  if (read().question === "front" && given.filter((row) => !isLimit(row)).length < 2 && given[0].noise !== "known") {
    throw fault($("[data-rows=outcomes]").parentElement, "Trade-offs need a second outcome that is better higher, lower or near a target. Press “Add an outcome”.");
  }
}

function validateQuestion() {
  if (number(read().win_margin ?? "5") >= 50) throw fault(control("win_margin"), "The margin must be below 50, or every option would be good.");
  for (const stage of [form, ...rowsOf("stages")]) {
    const shares = rowsOf("shares", stage).filter(applies).map((row) => control("part", row));
    const total = shares.reduce((sum, share) => sum + Number(number(share.value)), 0);
    if (shares.length && Math.abs(total - 100) > 1) throw fault(shares[0].closest("fieldset, [role=group]"), `These shares add up to ${Number(total.toFixed(2))}%. Make them add up to 100%.`);
  }
}

async function validateOptions() {
  const { source, arms } = read();
  if (source === "upload") await validateSheet();
  if (source === "factors") validateFactors();
  const same = lines(arms).map((name) => name.toLowerCase());
  const twice = lines(arms).find((name, at) => same.indexOf(same[at]) < at);
  if (twice) throw fault(control("arms"), `“${twice}” is there twice. Remove one, or make their names differ.`);
}

async function check(step) {
  parts.validate(step);
  await { "step-options": validateOptions, "step-rules": validateRules, "step-question": validateQuestion, "step-outcomes": validateOutcomes }[step.id]?.();
  if (step.id === "step-answer") {
    const empty = all("[name=margin]", form).find((margin) => applies(margin) && !margin.value.trim());
    if (empty) throw fault(empty, "To go on as a study, fill in “Margin”. It says when the study can stop.");
    return;
  }
  const { understood, html } = await call("/api/checks", requestUpTo(step));
  known = understood;
  if (!collected) $("#understood").innerHTML = html;
}

async function showPlan(place) {
  const plan = await follow("/api/plans", requestUpTo(current), place).catch((error) => ({ error }));
  if (!plan || plan.error) return place.replaceChildren(element("p", {}, `${plan?.error.message ?? "The plan was cancelled."} You can start without a plan.`));
  const kinds = { expect: "expect", budget: "warning", basis: "", warnings: "warning", promise: "hint" };
  place.replaceChildren(...Object.entries(kinds).flatMap(([key, kind]) => [plan.plain[key] ?? []].flat().map((text) => element("p", { class: kind }, text))));
}

async function showAnswer(place) {
  const found = await follow(`/api/analyses?narrow=${place.clientWidth < 560}`, requestUpTo(current), place);
  place.innerHTML = found?.html ?? "<p>The analysis was cancelled.</p>";
}

// An A/B test's shares start even, and are kept for as long as the options are the same.
function offerOptions(arms) {
  parts.offerNames(control("control"), arms);
  const shown = arms.length <= 50 ? arms : [];
  const part = Number((100 / shown.length).toPrecision(4));
  for (const stage of [form, ...rowsOf("stages")]) {
    const old = rowsOf("shares", stage).map((row) => control("option", row).value);
    if (JSON.stringify(old) !== JSON.stringify(shown)) write({ shares: shown.map((option) => ({ option, part })) }, stage);
    for (const row of rowsOf("shares", stage)) $(".label", row).textContent = control("option", row).value;
  }
}

async function enter(step) {
  show(step);
  if (known) offerFactors(known.factors);
  if (step.id === "step-question") offerOptions(known.arms ?? []);
  for (const level of control("delta").options) level.text = `${Number((100 - 100 * level.value).toFixed(6))}%`; // A copy may have added one.
  if (step.id === "step-outcomes") {
    const [first, second] = rowsOf("outcomes");
    if (read().question === "front" && !second) addRow(first.parentElement);
    // The first outcome is named for the column of results, and again if another column is picked.
    const [column, was] = [read().source === "upload" ? columnsByRole(read().shape).value ?? "" : "", control("column", first).value];
    if (column !== was) write({ column, ...(was ? { name: column, unit: "" } : { name: control("name", first).value || column }) }, first);
  }
  update();
  await updateOffers(step, known, collected);
}

// Going forward checks every step on the way.
async function goTo(step) {
  parts.clearErrors();
  while (steps().indexOf(current) < steps().indexOf(step)) {
    await check(current);
    await enter(steps()[steps().indexOf(current) + 1]);
  }
  if (step !== current) await enter(step);
  $("h2", step).focus({ preventScroll: true });
  scrollTo(0, 0);
  const place = element("div");
  $("#plan, #answer", step)?.replaceChildren(place);
  if (step.id === "step-review") showPlan(place);
  if (step.id === "step-answer") showAnswer(place).catch((error) => current === step && blame(error));
}

async function start() {
  parts.clearErrors();
  parts.validate(current);
  const making = follow("/api/studies", { ...requestUpTo(current), name: read().name }, $("#work"));
  $("#work").scrollIntoView({ block: "center" });
  const made = await making;
  if (!made) return;
  for (const cancel of all(".step .cancel")) cancel.click();
  leave(`/studies/${encodeURIComponent(made.name)}${known.asked.pairwise ? "/tasting" : ""}`);
  await new Promise(() => {}); // No later action is to write the draft again.
}

async function takeFile(input) {
  const isSheet = scopeOf(input) === form;
  await send(input).finally(() => isSheet && readSheet());
  update();
  if (isSheet) $("#sheet").scrollIntoView();
}

function leave(path) {
  drafts.write(DRAFT, {});
  location.assign(path);
}

form.addEventListener("input", ({ target }) => {
  if (target.ariaInvalid) parts.clearErrors();
  update();
});

form.addEventListener("change", ({ target }) => {
  const scope = target.isConnected ? scopeOf(target) : form;
  if (target.name === "levels") recognise(scope);
  if (target.name === "shape") showPreview();
  if (target.name === "factor") {
    forgetLevels(scope);
    offerFactors(known.factors);
  }
  update();
  if (target.type === "file" || DIALECT.includes(target.name) || target.name === "source") {
    parts.clearErrors();
    if (target.type === "file") act(() => takeFile(target));
    else act(readSheet);
  } else if (target.matches("select, [type=radio], [type=checkbox]")) act(() => updateOffers(current, known, collected));
});

form.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-add], [data-remove]")) return;
  const rows = target.closest(".rows");
  const row = "add" in target.dataset ? addRow(rows.firstElementChild) : target.closest(".line").remove();
  if (known) offerFactors(known.factors);
  if (current.id === "step-question") offerOptions(known.arms ?? []);
  parts.clearErrors();
  update();
  (row ? $("input:not([type=hidden]), select", row) : $(":scope > [data-add]", rows)).focus();
  act(() => updateOffers(current, known, collected));
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const from = current; // A double click goes on by one step.
  act(() => from === current && (current === steps().at(-1) ? start() : goTo(steps()[steps().indexOf(current) + 1])));
});

$("#back").onclick = () => act(() => goTo(steps()[Math.max(steps().indexOf(current) - 1, 0)]));
$("#clear").onclick = () => confirm("Clear all that you have entered here?") && leave(location.pathname);

const like = new URLSearchParams(location.search).get("like");
const draft = like ? {} : drafts.read(DRAFT);
write(draft.answers ?? {});
show(current);
act(async () => {
  if (like) write(copyOf(like, await call(`/api/studies/${encodeURIComponent(like)}/setup`)));
  history.replaceState(null, "", location.pathname);
  update();
  await readSheet();
  if (draft.step && draft.step !== current.id) await goTo($(`#${draft.step}`));
});
