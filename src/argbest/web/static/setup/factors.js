// The rows of factors, and the rules on them.

import { $, all, element, number } from "../common.js";
import { control, fault, form, numberFault, offerNames, offerTicks, own, read, rowsOf, scopeOf, write } from "./form.js";
import { doubtAbout, lines, names, numbers, recognised } from "./levels.js";

const levelsOf = ({ type, levels }) => (type === "numbers" ? numbers(levels).levels : names(levels));

function showRead(output, texts, noun) {
  const chips = texts.slice(0, 40).flatMap((text) => [element("span", {}, text), " "]);
  const count = `Read as ${texts.length.toLocaleString("en")} ${noun}${texts.length === 1 ? "" : "s"}: `;
  output.replaceChildren(...(texts.length ? [count, ...chips, texts.length > 40 ? "…" : ""] : []));
}

// Show each list as it will be read, while it is being typed.
export function showLevels() {
  if ($("#arms-read")) showRead($("#arms-read"), lines(control("arms").value), "option");
  for (const row of rowsOf("factors")) {
    const state = read(row, () => true);
    const isTyping = document.activeElement === control("levels", row);
    const likely = (isTyping && recognised(state.levels)) || state;
    if (isTyping && likely.type === "range") $("output", row).replaceChildren(`Read as a range, from ${likely.low} to ${likely.high}.`);
    else if (likely.type === "numbers" && doubtAbout(state.levels)) $("output", row).replaceChildren(doubtAbout(state.levels));
    else showRead($("output", row), levelsOf({ ...state, type: likely.type }), likely.type === "numbers" ? "number" : "name");
  }
}

// Numbers or a range that were typed as names get their own type, and any unit moves to its box.
export function recognise(row) {
  const { levels, type } = read(row);
  const found = recognised(levels) ?? (type === "numbers" ? { unit: numbers(levels).unit } : {});
  write({ ...found, unit: found.unit || null }, row);
}

export function validateFactors() {
  const seen = new Set();
  for (const row of rowsOf("factors")) {
    const { name, type, levels, low, high, step, spacing } = read(row);
    const refuse = (field, message) => {
      if (message) throw fault(control(field, row), message);
    };
    refuse("name", seen.has(name) && `The factor “${name}” is there twice. Rename or remove one.`);
    seen.add(name);
    if (type === "range") {
      const [from, to, by] = [low, high, step ?? ""].map((text) => Number(number(text)));
      refuse("high", to <= from && "“To” must be above “From”.");
      refuse("low", spacing !== "even" && from <= 0 && "A range that is spaced by ratios starts above 0.");
      refuse("low", spacing === "whole" && (from % 1 || to % 1) && "“From” and “To” must be whole numbers.");
      refuse("step", step && !(by > 0 && by <= (to - from) * (1 + 1e-9)) && "“Step” must be above 0, and fit between “From” and “To”.");
      continue;
    }
    const given = levelsOf({ type, levels });
    const same = given.map((level) => (type === "numbers" ? Number(level) : level.toLowerCase()));
    if (type === "numbers") refuse("levels", doubtAbout(levels) ?? given.map((level) => numberFault(level, "Levels")).find(Boolean));
    const twice = given.find((level, at) => same.indexOf(same[at]) < at);
    refuse("levels", twice && `“${twice}” is there twice. Remove one.`);
    refuse("levels", given.length < 2 && /[\s/]|^$/.test(given[0] ?? "") && `“${levels}” was read as one level. Put commas between the levels, or each on a line of its own.`);
  }
}

export function statedFactor({ type, levels, low, high, step, spacing }) {
  if (type !== "range") return type === "numbers" ? levelsOf({ type, levels }).map(Number) : names(levels);
  if (spacing === "whole") return `${Number(number(low))}..${Number(number(high))}:log`;
  return [low, high, spacing === "log" ? "log" : step].filter(Boolean).map(number).join(":");
}

// Fill the rules' menus with the factors as the server understood them.
export function offerFactors(factors) {
  const called = (numeric) => factors.filter((factor) => factor.is_numeric || !numeric).map((factor) => factor.name);
  for (const blank of all("[data-factors]", form)) offerNames(blank.parentElement, called(blank.dataset.factors === "numeric"));
  for (const ticks of all("[data-ticks]", form)) {
    const row = scopeOf(ticks);
    if (ticks.dataset.ticks !== "levels") offerTicks(ticks, called(ticks.dataset.ticks === "parts"));
    else {
      const factor = factors.find(({ name }) => name === control("factor", row).value);
      const hasEnds = factor?.is_numeric && (control("low", row).value || control("high", row).value);
      const ranged = factor && !$(":checked", ticks) && (hasEnds || !factor.levels.length || (factor.is_numeric && factor.levels.length > 20));
      control("ranged", row).value = factor ? String(Boolean(ranged)) : control("factor", row).value && "false";
      offerTicks(ticks, factor?.levels ?? []);
    }
  }
}

export function forgetLevels(row) {
  if (own(row, "[data-ticks=levels]").length) write({ levels: [], low: "", high: "" }, row);
}

export function validateRules() {
  for (const rows of all("[data-rows=conditions]", form)) {
    const seen = new Set();
    for (const row of rows.children) {
      const { factor, ranged, low, high } = read(row);
      if (seen.has(factor)) throw fault(control("factor", row), `“${factor}” is in this rule twice. Tick all its levels in one line, or add another rule.`);
      if (ranged === "true" && !(low || high)) throw fault(control("low", row), "Fill in “is from”, “to”, or both.");
      seen.add(factor);
    }
  }
  for (const kind of ["conditionals", "descriptors"]) {
    const called = rowsOf(kind).map((row) => control("factor", row));
    const twice = called.find((each, at) => called.findIndex(({ value }) => value === each.value) < at);
    if (twice) throw fault(twice, `“${twice.value}” is here twice. Remove one.`);
  }
  const lacking = rowsOf("descriptors").find((row) => !control("upload", row).value);
  if (lacking) throw fault($("[type=file]", lacking), "Choose a file under “Its sheet”.");
}
