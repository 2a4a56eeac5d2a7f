// The browser side of dashboard/tour.py. A teacher's words enter the page as text.

function prose(text, lead = "") {
  const words = element("span", {}, text);
  markTerms(words);
  return element("p", {}, element("b", {}, lead), words);
}

function navigation({ number, titles }, send) {
  const go = (to) => send({ type: "go", number: to });
  const menu = element("select", { ariaLabel: "Step", onchange: () => go(+menu.value) },
    ...titles.map((title, n) => element("option", { value: n + 1, selected: n + 1 === number }, `${n + 1}/${titles.length}. ${title}`)));
  const back = Object.assign(button("Back", "The step before", () => go(number - 1)), { disabled: number === 1 });
  const next = Object.assign(button("Next", "The next step", () => go(number + 1)), { disabled: number === titles.length });
  return element("nav", {}, menu, back, next, button("Leave", "Leave the tour", () => send({ type: "leave" })));
}

function asking({ number, choices }, send) {
  let prediction;
  const reveal = button("Reveal", "Make a prediction first", () => send({ type: "reveal", number, prediction }));
  Object.assign(reveal, { disabled: true, className: "qviz-reveal" });
  const buttons = choices.map((choice, n) => button(choice, "Predict this", () => {
    prediction = n;
    reveal.disabled = false;
    buttons.forEach((each, other) => (each.ariaPressed = other === n));
  }));
  return [element("div", { className: "qviz-choices" }, "Your prediction:", ...buttons, reveal)];
}

function telling({ number, choices, prediction, answer, result, why, hasPage }, send) {
  const verdict = choices[prediction] === answer ? `As you predicted: ${answer}. ` : `You predicted “${choices[prediction]}”. The answer: ${answer}. `;
  const what = prose(result, verdict);
  if (hasPage) what.append(" ", button("Reset this step", "These numbers hold for the step's own settings", () => send({ type: "go", number })));
  return [element("div", { className: "qviz-told", role: "status" }, what, prose(why, "Why. "))];
}

function keepInAddress({ number, prediction }) {
  const url = new URL(location);
  for (const [key, value] of Object.entries({ tour: number, prediction })) {
    if (number) url.searchParams.set(key, value ?? "");
    else url.searchParams.delete(key);
  }
  history.replaceState(null, "", url);
}

function render({ model, el }) {
  const box = element("section", { className: "qviz-tour", ariaLabel: "Tour", tabIndex: -1 });
  el.append(box);
  const send = (message) => model.send(message);
  let keepsLink = false;

  function show() {
    const card = model.get("card");
    const hadFocus = box.contains(document.activeElement);
    if ((keepsLink ||= card.keepsLink)) keepInAddress(card);
    box.hidden = !card.number;
    box.classList.toggle("qviz-covering", Boolean(card.covers));
    if (!card.number) return box.replaceChildren();
    const question = Object.assign(prose(card.question), { className: "qviz-question" });
    const rest = (card.prediction === null ? asking : telling)(card, send);
    box.replaceChildren(navigation(card, send), ...(card.diagrams ? [diagrams()] : []), question, ...rest);
    if (hadFocus) box.focus({ preventScroll: true });
  }
  model.on("change:card", show);
  show();
  return () => model.off("change:card", show);
}

export default { render };
