// The forms that change a study, and the questions that catch a slip in a new name.

import { $, all, element, number, Refusal } from "./common.js";
import { button, post, seen } from "./page.js";
import { doubtAbout, numbers as levelsIn } from "./setup/levels.js";

const folded = (name) => name.normalize("NFKD").toLowerCase().replace(/[\s\p{M}_'"-]/gu, "");

// Alike but for case, spaces or accents, or for one slip in a longer word.
function isAlike(one, other) {
  const [a, b] = [folded(one), folded(other)];
  if (a === b) return true;
  if (a.length < 6 || a.replace(/\D/g, "") !== b.replace(/\D/g, "")) return false;
  const at = [...a, ""].findIndex((letter, place) => letter !== b[place]);
  const isSwapped = a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2);
  return isSwapped || [[1, 1], [1, 0], [0, 1]].some(([i, j]) => a.slice(at + i) === b.slice(at + j));
}

// Resolve to the value of the button that is pressed.
function ask(field, text, choices) {
  return new Promise((resolve) => {
    const box = element("div", { class: "warning question", role: "alert" }, element("p", {}, text));
    const answer = (value) => (box.remove(), resolve(value));
    box.append(...[...choices, ["Cancel", null]].map(([title, value]) => button(title, () => answer(value))));
    field.addEventListener("input", () => answer(null), { once: true });
    field.after(box);
    box.scrollIntoView({ block: "center" });
  });
}

async function namesIn(field, known, isNumeric) {
  const typed = field.value.trim();
  if (isNumeric && doubtAbout(typed)) throw new Refusal({ message: doubtAbout(typed), option: field.name });
  const isList = isNumeric && !/^[-+]?\d+,\d{0,2}[1-9]$/.test(typed); // Here 0,5 is one number.
  const parts = isList ? levelsIn(typed).levels : typed.split(/\s*;\s*|,\s+|,(?=\D)|(?<=\D),/).filter(Boolean);
  let names = [isNumeric ? number(typed) : typed];
  if (parts.length > 1 && !known.includes(typed)) {
    names = await ask(field, `Is \u201c${typed}\u201d one name, or ${parts.length}?`, [[`Add ${parts.length}: ${parts.join(" and ")}`, parts], ["It is one name", names]]);
  }
  for (const name of names ?? []) {
    const twin = !known.includes(name) && known.find((other) => isAlike(name, other));
    if (twin && !(await ask(field, `The study already has \u201c${twin}\u201d. Is \u201c${name}\u201d something else?`, [["Yes, add it", true]]))) return null;
  }
  return names;
}

function numbers(form, ...names) {
  for (const name of names.filter((each) => !Number.isFinite(Number(number(form.elements[each].value) || NaN)))) {
    throw new Refusal({ message: "Give one number here, such as 2.5, with no unit.", option: name });
  }
  return names.map((name) => number(form.elements[name].value));
}

// Each turns a form's own fields into the API's, or returns nothing if the user thinks again.
const writers = {
  async option(form) {
    const names = await namesIn(form.elements.add_arm, all("#names option").map((each) => each.value));
    return names && { add_arm: names };
  },
  async level(form, { factor }) {
    const { dataset } = form.elements.factor.selectedOptions[0];
    const names = await namesIn(form.elements.add_level, JSON.parse(dataset.names), "numeric" in dataset);
    return names && { add_level: names.map((name) => `${factor}=${name}`) };
  },
  limit: (form, { side, slack }) => ({ limit: side + numbers(form, "limit", ...(slack ? ["slack"] : [])).join("+-") }),
  guardrail(form, { side }) {
    const change = Number(numbers(form, "limit"));
    return { limit: `${side}${change < 0 ? "" : "+"}${change}%` };
  },
  worst: (form) => ({ worst: numbers(form, "worst")[0] }),
  objective: (form, { aim }) => ({ objective: `${aim}:${numbers(form, "objective")}` }),
  split(form, fields) {
    const shares = Object.keys(fields).filter((name) => name.startsWith("share:"));
    return { split: shares.map((name) => `${name.slice(6)}=${numbers(form, name)}`).join(",") };
  },
  range(form, { factor, scale, step }) {
    const ends = numbers(form, "low", "high", ...(step ? ["step"] : []));
    return { range: `${factor}=${ends.join(scale === "whole" ? ".." : ":")}${scale ? ":log" : ""}` };
  },
  noise(form, { noise, of }) {
    const sizes = numbers(form, ...({ sd: ["sd"], bounded: ["least", "most"] }[noise] ?? []));
    const text = [noise === "sd" ? "gaussian" : noise, ...sizes].join(":");
    return { noise: of ? { [of]: text } : text };
  },
};

export async function amend(form, pressed) {
  const fields = Object.fromEntries(new FormData(form, pressed));
  const changes = await (writers[form.dataset.write]?.(form, fields) ?? fields);
  if (!changes) return null;
  if (pressed?.id !== "no-budget") for (const name of ["budget", "eps", "cost"].filter((each) => each in fields)) changes[name] = number(fields[name]);
  const known = Object.keys(fields).filter((name) => name.startsWith("outcome:"));
  if (known.length) changes.outcome = known.map((name) => `${name.slice(8)}=${numbers(form, name)}`);
  await post("amend", { ...changes, assume: fields.assume, seen: seen() });
  return ["The study was changed."];
}

function showNoise() {
  for (const part of all("[data-noise]")) part.hidden = part.dataset.noise !== $("#noise").value;
}

document.addEventListener("drawn", showNoise);
document.addEventListener("change", showNoise);
