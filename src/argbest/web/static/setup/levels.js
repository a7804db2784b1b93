// What people type for a factor's levels: names, numbers, or a range.

import { number } from "../common.js";

const NUMBER = String.raw`[-+\u2212]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:e[-+]?\d+)?`;
const UNIT = String.raw`[^\d\s.,;:+\-\u2010-\u2015][^\d,;]*?`;
const RANGE = new RegExp(
  String.raw`^(?:from )?(${NUMBER}) ?(${UNIT})?? ?(?:to|[-\u2010-\u2015~:]|\.\.+) ?(${NUMBER}) ?(${UNIT})??` +
  String.raw`(?:(?::|,? (?:by|step|in steps of) )(${NUMBER})|[ :]?(log))?$`, "i");

export const lines = (text = "") => text.split("\n").map((line) => line.trim()).filter(Boolean);
export const isNumber = (text) => /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) && Number.isFinite(Number(text));
const split = (text, at) => text.split(at).map((part) => part.trim()).filter(Boolean);

// Lines come first, then semicolons, then commas. The comma of 1,4-dioxane or N,N-dimethyl splits nothing.
export function names(text) {
  if (lines(text).length > 1) return lines(text);
  return split(text, /[;\t，、；]/.test(text) ? /[;\t，、；]/ : /,\s|(?<!(?:^|[^\p{L}])(?:[NOS]|\d+)'*),|,(?!(?:(?:[NOS]|\d+)'*,?)+-)/u);
}

// A comma between digits may end a level, as in "60,90, 120", or be a decimal mark, as in "0,5 1,5".
// Return the likely reading, and then the other if it makes sense too.
function readings(text) {
  if (/[;\t\n]/.test(text)) return [split(text, /[;\t\n]/).map((part) => number(part.replace(/,$/, "")))];
  const [coarse, fine] = [split(text, /,?\s+|,$/).map(number), split(text, /[,\s]+/).map(number)];
  if (text.includes(".") || /,\d+,\d/.test(text) || coarse.length === fine.length) return [fine];
  if (new Set(fine).size < fine.length || fine.some((part) => /^0\d/.test(part))) return [coarse];
  if (coarse.length === 1) return [fine];
  if (!/,\s|,\d*0\b/.test(text)) return [coarse];
  const turns = new Set(fine.slice(1).map((part, at) => Math.sign(part - fine[at])));
  return turns.size === 1 && !/,\d\b/.test(text) ? [fine] : [fine, coarse];
}

export function doubtAbout(text) {
  const { levels, other } = numbers(text);
  return other && `“${text}” can be read in two ways. Write ${levels.join("; ")} or ${other.join("; ")}, with semicolons.`;
}

// Return the numbers as text, any other reading of them, and a unit that follows the last or each of them.
export function numbers(text, touching = true) {
  const [, gap, unit = ""] = text.trim().match(new RegExp(String.raw`\d( ?)(${UNIT})$`)) ?? [];
  const isUnit = unit && (touching || gap || /^[°%]/.test(unit));
  const [levels, other] = readings((isUnit ? text.replaceAll(unit, "").replaceAll(" ,", ",") : text).trim());
  return { levels, other, unit: isUnit ? unit : "" };
}

// Return the fields of the row that this text stands for, if it is no list of names.
export function recognised(text) {
  const { levels, unit } = numbers(text, false);
  const mayBeNumber = (level) => !/^0\d/.test(level) && isNumber(level.replace(",", "."));
  if (levels.length && levels.every(mayBeNumber)) return { type: "numbers", unit };
  const [, low, early, high, late, step = "", log] = text.trim().match(RANGE) ?? [];
  if (!low || (early && late && early !== late)) return null;
  return { type: "range", low, high, step, unit: late ?? early ?? "", spacing: log ? "log" : "even", levels: "" };
}
