// The form's answers for a study like an existing one.

const text = (value) => String(value ?? "");
const fraction = (value) => text(value).split("/").reduce((top, bottom) => top / bottom);
const percent = (share) => Number((100 * share).toPrecision(10));
const conditions = (parts) => parts.map(({ factor, levels, low, high }) => ({ factor, levels, low: text(low), high: text(high) }));

function factor({ name, unit, levels, is_numeric, low, high, step, log }) {
  if (levels.length) return { name, unit, type: is_numeric ? "numbers" : "names", levels: levels.join(is_numeric ? "; " : "\n") };
  return { name, unit, type: "range", low, high, step: step || "", spacing: log ? (step ? "whole" : "log") : "even" };
}

function sums({ weights, low, high, is_strict }, factors) {
  const terms = weights.map((weight, at) => ({ weight, factor: factors[at].name })).filter(({ weight }) => weight);
  const sides = low === high ? [["=", low]] : [[is_strict ? ">" : ">=", low], [is_strict ? "<" : "<=", high]];
  return sides.filter(([, total]) => total !== null).map(([side, total]) => ({ terms, side, total }));
}

function outcome({ name, unit, goal, value, margin, formula, noise, is_relative }) {
  const [kind, one, two] = noise.split(":");
  const sizes = {
    gaussian: one && { noise: "sd", sd: one }, variance: { sd: Math.sqrt(one) }, bounded: { low: one, high: two },
    estimated: { noise: "sheet" }, any: { noise: "unknown" },
  };
  const [size, share] = [text(margin).replace("%", ""), text(margin).endsWith("%") ? "percent" : "own"];
  const bound = is_relative ? { against: "control", value: percent(value) } : { value };
  return { name, unit, goal, ...bound, formula, margin: size, slack: margin || "", share, noise: kind, ...sizes[kind] };
}

export function copyOf(name, { understood: it, budget }) {
  const kept = (values) => values.filter((_, at) => !it.dropped.includes(at));
  const [assume, slope] = text(it.assume).split(":");
  const [first, ...stages] = it.split.map(([since, shares]) => ({ since, shares: Object.entries(shares).map(([option, share]) => ({ option, part: percent(share) })) }));
  const isFront = it.outcomes.filter(({ goal }) => !goal.includes("=")).length > 1 || it.outcomes[0].noise === "known";
  const options = !it.typed || it.known ? { source: "like", like: name, copied: it.known ? "scores" : "true", copied_assume: ["history", "table", "nothing"].includes(assume) ? assume : "" }
    : !it.factors.length ? { source: "arms", arms: kept(it.arms).join("\n"), priced: Boolean(it.cost), cost: kept(it.cost ?? []).join("\n") }
    : {
      source: "factors",
      factors: it.factors.map(factor),
      avoided: it.avoided.map((parts) => ({ conditions: conditions(parts) })),
      conditionals: it.conditionals.map((each) => ({ factor: each.factor, conditions: conditions(each.conditions) })),
      sums: it.sums.flatMap((each) => sums(each, it.factors)),
    };
  return {
    ...options,
    ...it.asked,
    name: `${name.replace(/ \(archived\)$/, "").slice(0, 75)} copy`,
    question: isFront ? "front" : ["top", "control", "above", "top_share"].find((key) => key in it.asked) ?? "best",
    top_share: it.asked.top_share && fraction(it.asked.top_share),
    outcomes: it.outcomes.map(outcome),
    design: it.asked.pairwise ? "votes" : first ? "ab" : "plain",
    shares: first?.shares ?? [], stages, worst: it.worst, copy_of: name,
    win_margin: it.asked.pairwise ? percent(it.outcomes[0].margin) : null,
    delta: it.delta, median: it.median, batch: it.batch, budget, intercept: it.intercept,
    unrelated: assume === "nothing", curve: ["unimodal", "linear", "lipschitz"].includes(assume) ? assume : "any", slope,
    tolerance: it.tolerance || "", cell_noise: it.cell_noise,
    held: it.per_round.length > 0, per_round: it.per_round,
    paired: it.blocks.length > 0, blocks: it.blocks.join("\n"), over: Boolean(it.asked.over),
  };
}
