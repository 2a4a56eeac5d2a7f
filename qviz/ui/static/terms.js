// Definitions that open by tap or keyboard: of the terms in any text on a page, and of a control.

const TERMS = {
  QUBO: [/QUBOs?/, "A quadratic unconstrained binary optimisation: find the bits that make a sum of terms, each with one or two bits, as low as possible. It is the only kind of problem that an annealer takes."],
  read: [/[Rr]eads|(?<=\b(?:a|one|each|best|lowest|this|first|last|Next|Previous) )read/, "One run of a sampler, and the string of bits that it ends on. Runs end differently, so a sampler makes many and the best are combined."],
  energy: [/[Ee]nerg(?:y|ies)/, "The value of the QUBO for one string of bits: the training objective, under a physicist's name. Lower is better, and it is the fairest measure of a sampler."],
  chain: [/[Cc]hains?/, "Several qubits tied together to act as one bit, because each qubit on a chip touches only a few others. If they disagree at the end, the chain is broken and they vote."],
  "ξ": [/ξ/, "The weight of the penalty that keeps an SVM's coefficients balanced, since a QUBO cannot have constraints. Too small and the balance is lost; too large and it drowns the fit."],
  alignment: [/[Aa]lignment/, "How closely a kernel's similarities match the labels: high when points of one class look alike and others do not. It needs no SVM to compute, so a kernel can be trained on it."],
  kernel: [/[Kk]ernels?(?! (?:is busy|has|may))(?<!(?:its|for the) kernel)/, "A measure of how alike two points are, from 0 to 1. An SVM predicts by adding up a new point's likeness to the training points, each with a weight."],
  qubit: [/[Qq]ubits?/, "A quantum bit, whose state can be turned anywhere between 0 and 1. Measuring it gives 0 or 1, with chances that depend on that state."],
  shot: [/[Ss]hots?/, "One run and measurement of a quantum circuit. A probability is estimated from many shots, so fewer shots mean more noise."],
  sampler: [/[Ss]amplers?/, "A program or machine that looks for bits of low energy. All of them here are classical simulations, except those that submit to D-Wave."],
  annealing: [/[Aa]nnealing|[Aa]nnealers?/, "A search that starts with large random changes and allows ever smaller ones, like cooling metal. A quantum annealer uses quantum fluctuations in place of heat."],
  QPU: [/QPU/, "A quantum processing unit: here, D-Wave's annealing chip. The emulator imitates its wiring and noise on your own computer."],
  "random bits": [/[Rr]andom bits/, "The control: coin flips in place of a sampler, with the same classical steps afterwards. What a sampler scores above this is what it adds."],
  "R²": [/R²/, "The share of the target's variation that a model explains on rows it has not seen. 1 is perfect, 0 is no better than the mean, and it can be negative."],
  RBF: [/RBF/, "The usual classical kernel, in which likeness falls with distance like a bell curve. Its γ sets how quickly."],
  "Q-SVR": [/Q-SVR/, "Support vector regression whose coefficients are written in bits and found by a sampler. Its kernel and its predictions are computed as in an ordinary SVR."],
  QMSVM: [/QMSVM/, "A support vector machine for several classes whose coefficients come from one QUBO. Only a small subset of the pixels goes to the sampler."],
  C: [/C(?= =)/, "The largest weight that one training point may get. A large C lets the model fit closely, and a small one keeps it smooth."],
  "ε tube": [/ε tube|[Tt]ube/, "A band of half-width ε round the fitted curve, inside which errors cost nothing. Only points on or outside it shape the curve."],
  "cross-validation": [/[Cc]ross-validat(?:ion|ed)/, "Scoring settings by training on part of the training rows and testing on the rest, in turns. The test rows play no part in it."],
  "Gram matrix": [/Gram matrix/, "The table of the kernel's values for every pair of training points. It is all that an SVM sees of them."],
  "feature map": [/[Ff]eature maps?/, "The circuit that turns a point into a quantum state. The kernel is the overlap of two such states."],
  "projected kernel": [/[Pp]rojected kernel/, "A kernel that compares points one qubit at a time, not by their whole states. Its values do not vanish as qubits are added."],
  "decision boundary": [/[Dd]ecision boundary/, "The line along which a classifier changes its answer. Points on one side get one class, and points on the other side the other."],
  entanglement: [/[Ee]ntangl(?:es?|ed|ing|ement)/, "A link between qubits that leaves them with no states of their own. It lets a kernel combine features, and makes it harder to simulate."],
  stacking: [/[Ss]tacking/, "A classical step that learns how much weight to give each read, from all the training pixels. It improves random bits too."],
};
const ANY_TERM = new RegExp(
  `(?<![\\p{L}-])(?:${Object.values(TERMS).map(([pattern]) => `(${pattern.source})`).join("|")})(?![\\p{L}])`, "gu");
const PROSE = ".qviz-text:not(.qviz-code) > .widget-html-content, figcaption, .qviz-label, .qviz-table:not(.qviz-preview) th";

// Returns `text` as something to press, which shows `definition` beside it.
function defined(text, name, definition) {
  const node = element("dfn", { tabIndex: 0, role: "button", ariaLabel: `What is “${name}”?` }, text);
  node.dataset.lmSuppressShortcuts = true;
  node.onclick = (event) => {
    event.preventDefault(); // it may stand in a check box's label
    const card = element("div", { className: "qviz-definition", popover: "auto", role: "status" }, element("b", {}, name), definition);
    card.ontoggle = ({ newState }) => newState === "closed" && card.remove();
    node.closest(".qviz").append(card);
    card.showPopover();
    const { left, top, bottom } = node.getBoundingClientRect();
    card.style.left = `${Math.max(8, Math.min(left, innerWidth - card.offsetWidth - 8))}px`;
    card.style.top = `${bottom + card.offsetHeight < innerHeight - 8 ? bottom + 4 : top - card.offsetHeight - 4}px`;
  };
  node.onkeydown = (event) => {
    if (["Enter", " "].includes(event.key)) node.onclick(event);
    else document.querySelector(".qviz-definition")?.remove();
  };
  return node;
}

// Marks the first use of each term in an element that holds plain text.
function markTerms(prose) {
  if (prose.childElementCount) return;
  const [text, parts, seen] = [prose.textContent, [], new Set()];
  let done = 0;
  for (const match of text.matchAll(ANY_TERM)) {
    const [name, [, definition]] = Object.entries(TERMS)[match.slice(1).findIndex(Boolean)];
    if (seen.has(name)) continue;
    seen.add(name);
    parts.push(text.slice(done, match.index), defined(match[0], name, definition));
    done = match.index + match[0].length;
  }
  if (parts.length) prose.replaceChildren(...parts, text.slice(done));
}

// Keeps the terms marked in all that a page shows. Returns a function that stops it.
function watchTerms(page) {
  const markWithin = (node) => (node.matches(PROSE) ? markTerms(node) : node.querySelectorAll(PROSE).forEach(markTerms));
  const observer = new MutationObserver((changes) => {
    for (const target of new Set(changes.map((change) => change.target))) if (!target.closest(".qviz-graph")) markWithin(target);
  });
  observer.observe(page, { subtree: true, childList: true });
  markWithin(page);
  return () => observer.disconnect();
}
