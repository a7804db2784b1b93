// From the form's answers to the API's request. Answers that are not yet given get harmless stand-ins.

import { number } from "../common.js";
import { statedFactor } from "./factors.js";
import { lines } from "./levels.js";
import { columnsByRole, dialect, HINTS } from "./sheet.js";

const given = (values) => Object.fromEntries(Object.entries(values).filter(([, each]) => each != null && each !== false && each.length !== 0));
const figure = (text) => text && number(text);
const byFactor = (rows = [], value) => Object.fromEntries(rows.map((row) => [row.factor, value(row)]));
const rule = (conditions) => byFactor(conditions, ({ levels, low, high }) => levels ?? `${figure(low)}:${figure(high)}`);
const isTest = (state) => state.design === "ab" || state.ab;
const hasScores = (state) => ["scores", "score"].includes(state.kind);
export const isLimit = ({ goal }) => [">=", "<="].includes(goal);

function sums({ mixtures = [], sums: others = [] }) {
  const term = ({ weight, factor }) => (Number(figure(weight)) === 1 ? factor : `${figure(weight)}*${factor}`);
  return [
    ...mixtures.map(({ parts, total }) => `${parts.join(" + ")} = ${figure(total)}`),
    ...others.map(({ terms: parts, side, total }) => `${parts.map(term).join(" + ")} ${side} ${figure(total)}`),
  ];
}

function sheet(state, collected) {
  const { "": unused, option, period, user, covariate, trials, successes, mean, sd, ...layout } = columnsByRole(state.shape);
  if (option) {
    const named = Boolean(layout.scenario ?? layout.block);
    Object.assign(layout, { ignore: unused }, state.transposed ? { transposed: true, scenario: null, row_names: named } : named ? {} : { row_names: false });
  }
  // Until the rules are known, empty cells may be those of a conditional factor.
  const skip_unnamed = state.skip_unnamed || (Boolean(layout.factors) && !state.conditionals) || null;
  // The library would take a column with a telling name by itself, though it was left out here.
  const declined = (role) => state.shape === "trials" && !layout.block && unused?.some((column) => HINTS[role].test(column)) && "none";
  const log = { period: period ?? declined("period"), user: user ?? declined("user"), per_user: state.per_user };
  const cumulative = state.cumulative ? { cumulative: state.cumulative === "true" } : {};
  const totals = state.shape === "totals" ? { ...given({ trials, successes, mean, sd }), ...cumulative } : null;
  return {
    upload: state.upload,
    layout: { ...dialect(state), ...layout, skip_unnamed },
    collected: collected ? given({ ...log, covariate: totals ? covariate?.replace(/_mean$/, "") : covariate, totals, final: state.final, more_blocks: lines(state.blocks) }) : null,
  };
}

function source(state, collected) {
  if (state.source === "arms") return { arms: lines(state.arms) };
  if (state.source === "like") return { like: state.like, ...(hasScores(state) && { known: true, arms: lines(state.newcomers) }) };
  const rules = {
    exclude: state.avoided?.map(({ conditions }) => rule(conditions)),
    only_if: byFactor(state.conditionals, ({ conditions }) => rule(conditions)),
    descriptors: byFactor(state.descriptors, ({ upload }) => upload),
  };
  if (hasScores(state)) return { ...sheet(state, collected), known: true, arms: lines(state.newcomers) };
  if (state.source === "upload") return { ...sheet(state, collected), ...rules };
  return { factors: Object.fromEntries(state.factors.map((row) => [row.name, statedFactor(row)])), ...rules };
}

function split({ shares, stages }) {
  const pairs = (rows) => rows.map(({ option, part }) => [option, figure(part)]);
  const later = stages.map((stage) => `${pairs(stage.shares).map((pair) => pair.join("=")).join(",")}@${stage.since}`);
  return [Object.fromEntries(pairs(shares)), ...later];
}

function noiseOf({ noise = "sd", sd = "1", low = "-1e9", high = "1e9" }) {
  const sized = { sd: `gaussian:${figure(sd)}`, variance: `variance:${figure(sd) ** 2}`, bounded: `bounded:${figure(low)}:${figure(high)}` };
  return sized[noise] ?? (["sheet", "known"].includes(noise) ? null : noise);
}

function outcomes(state) {
  if (state.design === "votes" || state.kind === "votes") {
    const front = state.question === "front" ? { objective: ["a:max:1", "b:max:1"] } : {};
    return { terms: { pairwise: true, eps: Number((figure(state.win_margin ?? "5") / 100).toPrecision(12)), ...front }, labels: {}, units: [] };
  }
  const rows = (state.outcomes ?? [{}, ...(state.question === "front" ? [{ noise: state.noise }] : [])])
    .map((row, at) => ({ goal: "max", value: "0", margin: "0.01", ...(hasScores(state) && { noise: "bounded" }), ...row, name: row.name || (at ? `Outcome ${at + 1}` : "Result") }));
  const [first] = rows;
  const margin = (row) => `${figure(row.margin) || 0}${row.share === "percent" ? "%" : ""}`;
  const objective = (row) => `${row.name}${row.formula ? `=${row.formula}` : ""}:${row.goal === "target" ? figure(row.value) : row.goal}:${margin(row)}`;
  const change = (value) => `${value < 0 ? "" : "+"}${value}%`;
  const bound = (row) => (row.against === "control" ? change(Number(figure(row.value))) : `${figure(row.value)}${row.slack ? `+-${figure(row.slack)}` : ""}`);
  const isNamed = state.question === "front" || first.goal === "target";
  const key = (row) => (row === first && !isNamed ? "reward" : row.name);
  const noise = given(Object.fromEntries(rows.map((row) => [key(row), noiseOf(row)])));
  return {
    terms: {
      ...(isNamed ? { objective: rows.filter((row) => !isLimit(row)).map(objective) } : { eps: margin(first), minimize: first.goal === "min" }),
      limit: [...sums(state), ...rows.filter(isLimit).map((row) => `${row.name}${row.goal}${bound(row)}`)],
      noise: Object.keys(noise).length ? noise : null,
    },
    labels: { result: isNamed ? null : first.name, likely_sd: figure(first.likely_sd) },
    units: rows.map((row) => [key(row), row.unit]),
  };
}

// `known` is the problem as the server last understood it.
export function terms(state, known, collected) {
  const question = isTest(state) ? "control" : state.question;
  const { top = "1", above = "0", top_share = "0.05", control = known?.arms?.[0] ?? "?", slope = "1" } = state;
  const asked = { top, above: figure(above), top_share, control };
  const curve = { any: null, lipschitz: `lipschitz:${figure(slope)}` };
  const free = known?.factors.find(({ name }) => !known.conditionals.some(({ factor }) => factor === name));
  return {
    ...given({
      ...outcomes(state).terms,
      ...(question in asked ? { [question]: asked[question] } : {}),
      assume: state.past ?? (state.unrelated ? "nothing" : (state.curve in curve ? curve[state.curve] : state.curve) ?? (state.source === "like" && state.copied_assume)),
      delta: state.delta,
      median: state.median,
      tolerance: figure(state.tolerance),
      cell_noise: figure(state.cell_noise),
      batch: state.batch,
      per_round: state.held && (state.per_round ?? [free.name]),
      blocks: !collected && state.paired && lines(state.blocks ?? "1\n2"),
      over: (state.over || hasScores(state)) && "blocks",
      cost: state.priced && (state.cost ? lines(state.cost).map(number) : known.arms.map((_, at) => at + 1)),
    }),
    ...(state.intercept === false ? { intercept: false } : {}),
  };
}

export function request(state, known, collected) {
  const { labels, units } = outcomes(state);
  const own = [...(state.source === "like" ? known?.factors ?? [] : state.factors ?? []), ...state.units ?? []];
  return {
    ...given({ ...source(state, collected), ...labels, budget: figure(state.budget), worst: figure(state.worst) }),
    ...given({ base_rate: figure(state.base_rate), traffic: state.traffic }),
    ...(state.shares?.length ? { split: split(state) } : {}),
    ...terms(state, known, collected),
    units: given(Object.fromEntries([...own.map((row) => [row.factor ?? row.name, row.unit]), ...units])),
  };
}
