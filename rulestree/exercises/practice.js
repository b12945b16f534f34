// Each cell comes with its right figure, the values of its slips, and the step that leads to it from earlier cells.
const TYPED = new RegExp(`^(?:${spec.typed})$`);
const OPERATIONS = {
  sum: (...terms) => terms.reduce((a, b) => a + b),
  minus: (term) => -term,
  product: (...factors) => factors.reduce((a, b) => a * b),
  inverse: (divisor) => 1 / divisor,
  fraction: (above, below) => above / below,
  power: Math.pow,
  log: (x, base) => (x === 0 ? 0 : Math.log(x) / Math.log(base)),
  max: Math.max,
};
const SIGNS = { right: "✓", rounding: "≈", carried: "↪", wrong: "✗", unreadable: "?" };

const isSettled = (name) => ["right", "rounding"].includes(judge(name)?.verdict) && !judge(name).waits;
const isLocked = (name) => Boolean(spec.cells[name].after) && !isSettled(spec.cells[name].after);
const typed = (name) => (isLocked(name) ? "" : fields.get(name).value.trim().replace(/^[-–—]$/, ""));

function figure(name) {
  const text = typed(name);
  const parts = text.length <= spec.longest && TYPED.exec(text.normalize("NFKC").toLowerCase().replaceAll("−", "-").replaceAll(",", "."));
  if (!parts) return null;
  const [, above, below, unit] = parts;
  const [digits, exponent = 0] = above.split("e");
  const shift = Number(exponent) - (unit === "%" ? 2 : 0);
  const value = Number(`${digits}e${shift}`) / Number(below ?? 1);
  const decimals = below ? ((above + below).includes(".") ? 2 : 12) : (digits.split(".")[1] ?? "").length - shift;
  const isLarge = decimals > 0 ? Math.abs(value) > 1 : Math.abs(value) >= 10;
  return Number.isFinite(value) ? { value, decimals: Math.min(12, Math.max(isLarge ? 0 : 2, decimals)) } : null;
}

const units = (given, value) => Math.abs(given.value - value) * 10 ** given.decimals;
function rounds(given, value) {
  const rounded = (x) => Math.sign(x) * Math.floor(Math.abs(x) * 10 ** given.decimals + 0.5 + 1e-9);
  return units(given, value) < 0.49 || (units(given, value) < 0.51 && rounded(value) === rounded(given.value));
}

function follow(step, used) {
  if (typeof step === "number") return step;
  if (Array.isArray(step)) return OPERATIONS[step[0]](...step.slice(1).map((part) => follow(part, used)));
  if (!figure(step)) return follow(spec.cells[step].step, used);
  used.add(step);
  return figure(step).value;
}

function judgeFigure(cell, given) {
  const within = (value) => Math.abs(given.value - value) <= cell.tolerance + 1e-9;
  if (within(cell.exact) && rounds(given, cell.exact)) return { verdict: "right" };
  if (within(cell.exact)) return { verdict: "rounding", advice: "Close enough." };
  const { below, highest, above } = cell.limits;
  const beyond = given.value < 0 ? below : given.value > highest && units(given, highest) > 1.5 ? above : "";
  const wrong = ({ cause, advice }) => ({ verdict: "wrong", cause, advice: (beyond && `That is impossible: ${beyond}. `) + advice });
  const used = new Set();
  if (within(follow(cell.step, used))) {
    const blamed = [...used].filter((name) => judge(name).verdict === "wrong").map((name) => spec.cells[name].title);
    if (!blamed.length) return { verdict: "rounding", advice: "It follows from your own rounded figures." };
    return wrong({ cause: "carried", advice: `This step is sound, but it carries the slip in your ${blamed.join(", ")}.` });
  }
  return wrong(
    cell.slips.find((slip) => given.decimals >= slip.decimals && rounds(given, slip.value)) ||
    cell.slips.find((slip) => given.decimals > slip.decimals && units(given, slip.value) < 1 - 1e-6) ||
    cell.otherwise || { cause: "unknown", advice: "Try again, or open the working." });
}

function judgeThreshold(cell, given) {
  const gap = cell.gaps.findIndex(([low, high]) => low <= given.value && given.value < high);
  if (gap < 0) return { verdict: "wrong", cause: "other_threshold", advice: "Another threshold scores higher." };
  return { verdict: "right", waits: gap > 0, advice: gap ? "A lower one ties with it: go on with the lowest." : "" };
}

function judgeChoice(cell, choice) {
  if (cell.winners.includes(choice)) {
    return { verdict: "right", advice: choice === cell.winners[0] ? "" : `It ties with ${cell.winners[0]}, which this sheet goes on with.` };
  }
  const scores = Object.values(cell.scores);
  const score = (name) => figure(name)?.value ?? spec.cells[name].exact;
  const own = cell.scores[choice];
  const follows = scores.every((name) => score(name) <= score(own)) &&
    scores.some((name) => judge(name) && judge(name).verdict !== "right");
  if (follows) return { verdict: "wrong", cause: "carried", advice: "Your choice follows from your figures, but one of them is off." };
  return { verdict: "wrong", cause: "unknown", advice: "Another column scores higher." };
}

let verdicts = new Map();
function judge(name) {
  if (!verdicts.has(name)) {
    const cell = spec.cells[name];
    const given = cell.winners ? typed(name) : figure(name);
    const how = cell.winners ? judgeChoice : cell.gaps ? judgeThreshold : judgeFigure;
    verdicts.set(name, !typed(name) ? null : given ? how(cell, given) : { verdict: "unreadable", advice: "That is not a number." });
  }
  return verdicts.get(name);
}

function message(name) {
  const { verdict, advice } = judge(name);
  return `${spec.cells[name].title}: ${{ right: "right. ", wrong: "not right. " }[verdict] ?? ""}${advice ?? ""}`.trim();
}

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Under each row of boxes: a note on each box, and the row's working, which a button opens.
const notes = new Map();
for (const line of new Set([...fields.values()].map((field) => field.closest("tr, p")))) {
  const own = [...line.querySelectorAll("input, select")];
  const under = document.createElement(line.cells ? "tr" : "div");
  line.after(Object.assign(under, { className: "notes" }));
  const box = line.cells ? add(under, "td", { colSpan: line.cells.length + 1 }) : under;
  for (const field of own) {
    notes.set(field.name, add(box, "p", { id: `note-${field.name}` }));
    field.setAttribute("aria-describedby", `note-${field.name}`);
    field.after(Object.assign(document.createElement("span"), { className: "sign", ariaHidden: "true" }));
  }
  const worked = add(box, "div", { className: "worked", hidden: true });
  for (const { title, working } of own.map((field) => spec.cells[field.name])) {
    add(worked, "p", { textContent: `${title}: ${working}` });
  }
  const button = add(line.cells ? add(line, "td", { className: "screen" }) : line, "button", {
    type: "button", textContent: "Working", className: "screen", ariaExpanded: "false", ariaLabel: `Working for ${own.at(-1).ariaLabel}`,
  });
  button.addEventListener("click", () => {
    worked.hidden = !worked.hidden;
    button.ariaExpanded = String(!worked.hidden);
  });
}

function show() {
  verdicts = new Map();
  for (const [name, field] of fields) {
    const found = judge(name);
    const look = found?.cause === "carried" ? "carried" : found?.verdict ?? "";
    field.disabled = isLocked(name);
    field.title = field.disabled ? "Find the threshold first" : "";
    field.ariaInvalid = String(["wrong", "unreadable"].includes(found?.verdict));
    Object.assign(field.dataset, { verdict: found?.verdict ?? "", cause: found?.cause ?? "", look });
    field.nextSibling.textContent = SIGNS[look] ?? "";
    Object.assign(notes.get(name), { textContent: found ? message(name) : "", className: look, hidden: !found?.advice });
  }
  const unfinished = spec.toFinish.findIndex((names) => !names.every(isSettled));
  const finished = unfinished < 0 ? spec.toFinish.length : unfinished;
  document.querySelectorAll("section").forEach((section, place) => {
    section.hidden = place > finished;
    section.querySelector(".tree").hidden = place >= finished;
  });
  const shown = [...fields.keys()].filter((name) => !fields.get(name).closest("section").hidden);
  const right = shown.filter(isSettled).length;
  document.getElementById("progress").textContent = right === fields.size ? spec.done : `${right} of ${shown.length} right so far.`;
}

// A note moves what is below it. So while a button is down, the page waits, or the click would miss its target.
let isPressed = false;
document.addEventListener("mousedown", ({ target }) => { isPressed = !target.closest("select"); });
for (const release of ["mouseup", "dragend", "keydown"]) {
  document.addEventListener(release, () => {
    if (isPressed) setTimeout(show);
    isPressed = false;
  }, true);
}

// A threshold unlocks the boxes after it, so it is judged before Tab looks for the next one.
document.addEventListener("keydown", ({ key }) => { if (key === "Tab") show(); });
document.addEventListener("change", ({ target }) => {
  const trees = () => document.querySelectorAll(".tree:not([hidden])").length;
  const before = trees();
  verdicts = new Map();
  if (!isPressed) show();
  say(judge(target.name) ? message(target.name) + (trees() > before ? " The tree has grown, below." : "") : "");
});
document.getElementById("clear").addEventListener("click", () => {
  if (!confirm("Clear all your answers on this page?")) return;
  for (const field of fields.values()) keep(Object.assign(field, { value: "" }));
  for (const button of document.querySelectorAll("[aria-expanded=true]")) button.click();
  show();
});
show();
