// The card of "One at a time". Streamlit's own shortcuts can't tell whether a text has been seen, or open a search
// before the next letter is typed. It is sent a few texts in advance, so that no key waits for the server.
// Users' texts reach the page only as text nodes.

const READING_TIME = 250; // ms. A key pressed sooner is ignored, since it was meant for the previous text.
const PATIENCE = 2000; // ms until the actions that got no answer are sent again
const MOST_FOUND = 8;
const NUMBER_KEYS = 9;
const LONG_TEXT = 800; // characters

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(key, name, figure, onclick) {
  const parts = [element("kbd", {}, key), element("span", {}, name), element("data", {}, figure)];
  return element("button", { type: "button", onclick }, ...parts);
}

const spelling = (name) => name.normalize("NFKC").toLowerCase().replace(/\s+/g, "");

function draw(data, send, say) {
  const card = element("div", { className: "card", ariaBusy: "true" });
  const shownAt = performance.now();
  let pressedAt; // When the key was pressed. A busy browser delivers the event later.
  setTimeout(() => (card.ariaBusy = `${Boolean(card.isAnswered)}`), READING_TIME);

  function isTooEarly(readingTime = READING_TIME) {
    const isEarly = card.isAnswered || (pressedAt ?? performance.now()) - shownAt < readingTime;
    if (isEarly) say("A key came before you could read this text, and did nothing.");
    return isEarly;
  }

  function act(action) {
    const goesBack = ["back", "undo"].includes(action.kind);
    if (isTooEarly(goesBack ? 0 : READING_TIME)) return;
    Object.assign(card, { ariaBusy: "true", isAnswered: true });
    send({ turn: data.id, row: data.row, changesTheNext: goesBack || action.new?.length > 0, ...action });
  }
  const decide = (labels) => act({ kind: "decide", labels, new: labels.filter((name) => !data.classes.includes(name)) });

  // Where a text may have several classes, a choice ticks or unticks one, and Enter saves them.
  const ticked = data.ticked && new Set(data.ticked);
  const choices = new Map(data.choices);
  function choose(name) {
    if (!ticked) return decide([name]);
    if (isTooEarly()) return;
    if (!box.hidden || !ticked.delete(name)) ticked.add(name);
    if (!choices.has(name)) choices.set(name, "");
    const hadFocus = list.matches(":focus-within");
    close();
    if (hadFocus) list.children[[...choices.keys()].indexOf(name)].focus();
  }

  function numbered([name, chance], at) {
    const made = button(at < NUMBER_KEYS ? `${at + 1}` : "", name, chance, () => choose(name));
    return ticked ? Object.assign(made, { role: "checkbox", ariaChecked: `${ticked.has(name)}` }) : made;
  }

  const list = element("div", { className: "choices" });
  const box = element("input", { type: "text", hidden: true, autocomplete: "off", spellcheck: false });
  let isNaming = false;

  function found() {
    const typed = box.value.trim();
    const isSame = (name) => spelling(name) === spelling(typed);
    if (data.noClass.some(isSame) && !data.classes.some(isSame)) return [button("", "No class", "", () => decide([]))];
    if (!isNaming) {
      const names = data.classes.filter((name) => spelling(name).includes(spelling(typed)));
      names.sort((one, other) => isSame(other) - isSame(one));
      return names.slice(0, MOST_FOUND).map((name) => button("", name, "", () => choose(name)));
    }
    const twins = data.classes.filter(isSame).map((name) => button("", name, "a class already", () => choose(name)));
    const isNew = typed && !data.classes.includes(typed);
    const figure = twins.length ? "a second class" : "new class";
    return isNew ? [...twins, button("", typed, figure, () => choose(typed))] : twins;
  }

  function mark(chosen) {
    for (const each of list.children) each.firstChild.textContent = each === chosen ? "↵" : "";
  }

  function open(naming) {
    isNaming = naming;
    box.hidden = false;
    box.ariaLabel = naming ? "Name of the new class" : "Search the classes";
    box.placeholder = `${box.ariaLabel}, or Esc`;
    box.focus();
    box.oninput();
  }

  function close() {
    Object.assign(box, { hidden: true, value: "" }).blur();
    list.replaceChildren(...[...choices].map(numbered));
  }

  box.oninput = () => {
    list.replaceChildren(...found());
    if (isNaming || box.value.trim()) mark(list.firstChild);
  };
  box.onkeydown = (event) => {
    if (event.isComposing) return;
    const marked = [...list.children].find((each) => each.firstChild.textContent);
    if (event.key === "ArrowDown") mark(marked?.nextSibling ?? list.firstChild);
    else if (event.key === "ArrowUp") mark(marked?.previousSibling ?? list.lastChild);
    else if (event.key !== "Enter") return;
    else if (marked) marked.click();
    else say(isNaming ? "Type the class's name first." : "No class is chosen. Type part of a name, or make a new class.");
    event.preventDefault();
  };

  const others = [
    ...(ticked ? [button("↵", "Save the ticked", "", () => decide([...ticked]))] : []),
    button("0", "No class", "", () => decide([])),
    button("F", "Find", "", () => open(false)),
    button("N", "New", "", () => open(true)),
    button("S", "Skip", "", () => act({ kind: "skip" })),
    button("B", "Back", "", () => act({ kind: "back" })),
    button("U", "Undo", "", () => act({ kind: "undo" })),
  ];
  const cells = data.cells.map(([name, cell]) => element("div", {}, element("dt", {}, name), element("dd", {}, cell)));
  card.append(
    element(
      "section",
      {},
      element("p", { className: "about" }, data.about),
      element("p", { className: "status warning refusal", hidden: !data.refusal }, data.refusal),
      element("div", { className: data.text.length > LONG_TEXT ? "text long" : "text", dir: "auto", tabIndex: 0 }, data.text),
      element("dl", {}, ...cells),
    ),
    element("section", {}, element("div", { className: "others" }, ...others), box, list),
  );
  close();

  card.press = ({ key, timeStamp }) => {
    if (key === "Escape") return close();
    const offered = box.hidden ? [...list.children, ...others] : others;
    pressedAt = timeStamp;
    offered.find((each) => each.firstChild.textContent === (key === "Enter" ? "↵" : key.toUpperCase()))?.click();
    pressedAt = undefined;
  };
  card.dataset.turn = data.id;
  return card;
}

// One visit to the tab: the card in view, and the actions that the server has yet to answer. Those outlive the
// visit in the session storage, so that after a restart of the server or a reload the user learns which were lost.
class Sitting {
  warning = "";
  status = element("p", { role: "status" });

  constructor(parent, file) {
    this.storageKey = `owl-unanswered ${file}`;
    const leftOver = JSON.parse(sessionStorage.getItem(this.storageKey) ?? "[]");
    this.waiting = leftOver.map((action) => ({ ...action, isLeftOver: true, changesTheNext: true }));
    parent.append(this.status);
    // Take the focus from the file picker, which would otherwise receive the keys.
    if (document.activeElement.matches("[role=combobox][aria-expanded=false]")) document.activeElement.blur();
  }

  receive(data, setTriggerValue) {
    this.data = data;
    this.send = () => this.waiting.length && setTriggerValue("actions", this.waiting);
    this.waitFor(this.waiting.filter((action) => !data.answered.includes(action.turn)));
    this.show();
  }

  waitFor(actions) {
    this.waiting = actions;
    sessionStorage.setItem(this.storageKey, JSON.stringify(actions));
  }

  sendAgain() {
    this.send();
    this.say(this.warning);
  }

  act(action) {
    this.waitFor([...this.waiting, { ...action, sentAt: Date.now() }]);
    this.warning = "";
    this.send();
    this.show();
  }

  // A warning stays until the next action, so that a message from the server doesn't replace it unread.
  say(warning) {
    const late = this.waiting.filter(({ kind, sentAt }) => kind === "decide" && Date.now() - sentAt > PATIENCE);
    const rows = late.map(({ row }) => `row ${(row + 1).toLocaleString("en")}`).join(", ");
    const saving = rows ? [`Saving… OWL hasn't answered yet for ${rows}.`, "warning"] : ["Saving…", "info"];
    const [news, tone] = this.waiting.length ? saving : [this.data.news, this.data.tone];
    this.warning = warning;
    this.status.className = `status ${warning ? "warning" : tone}`;
    this.status.textContent = `${news} ${warning}`;
  }

  // Keep the current text on the screen until the user acts on it.
  show() {
    const earlier = this.card;
    const next = this.data.turns.find(({ id }) => !this.waiting.some((action) => action.turn === id));
    if (next && (!earlier || earlier.isAnswered) && !this.waiting.some((action) => action.changesTheNext)) {
      this.card = draw(next, this.act.bind(this), this.say.bind(this));
      earlier?.remove();
      this.status.after(this.card);
      if (earlier) this.status.scrollIntoView({ block: "start" });
    }
    this.say(this.warning);
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const sitting = (parentElement.sitting ??= new Sitting(parentElement, data.file));
  sitting.receive(data, setTriggerValue);

  function listen(event) {
    const [target] = event.composedPath();
    const isTyping = target.matches?.("input:not([type=checkbox], [type=radio]), textarea, select, [role=dialog] *");
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !sitting.card?.checkVisibility()) return;
    if (isTyping && event.key !== "Escape") return;
    const isOnControl = target.matches?.("a, summary, [role=tab][aria-selected=false], button:not([role=tab], [role=checkbox])");
    if (event.key === "Enter" && (isOnControl || !data.turns[0].ticked)) return;
    if (/^([\dfnsbu]|Enter)$/i.test(event.key)) event.preventDefault(); // Or the letter would land in the box that it opens.
    sitting.card.press(event);
  }
  parentElement.stop?.();
  document.addEventListener("keydown", listen, { capture: true }); // A tab that has the focus stops Enter from bubbling.
  const timer = setInterval(() => sitting.waiting.length && sitting.sendAgain(), PATIENCE);
  return (parentElement.stop = () => {
    document.removeEventListener("keydown", listen, { capture: true });
    clearInterval(timer);
  });
}
