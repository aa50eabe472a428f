// The card of "One at a time". Streamlit's own shortcuts can't tell whether a text has been seen, or open a search
// before the next letter is typed. Users' texts reach the page only as text nodes.

const READING_TIME = 350; // ms. An earlier key was meant for the text before.
const PATIENCE = 5000; // ms until a choice that got no answer may be sent again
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

function draw(data, send) {
  const status = element("p", { className: `status ${data.tone}`, role: "status" }, data.news);
  const say = (news) => Object.assign(status, { className: "status warning", textContent: news });
  const card = element("div", { className: "card", ariaBusy: "true" });
  let sentAt = -Infinity;
  setTimeout(() => (card.ariaBusy = "false"), READING_TIME);

  function isTooEarly() {
    const isEarly = sentAt < 0 && card.ariaBusy === "true";
    if (isEarly) say(`${data.news} A second key came before you could read this text, and did nothing.`);
    return isEarly;
  }

  function act(action) {
    if (action.kind !== "back" && isTooEarly()) return;
    if (performance.now() - sentAt < PATIENCE) return say("Your last choice is not saved yet. This one did nothing.");
    sentAt = performance.now();
    card.ariaBusy = "true";
    Object.assign(status, { className: "status", textContent: action.kind === "decide" ? "Saving…" : "" });
    send({ turn: data.turn, ...action });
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
    button("F", "Find a class", "", () => open(false)),
    button("N", "New class", "", () => open(true)),
    button("S", "Skip", "", () => act({ kind: "skip" })),
    button("B", "Back", "", () => act({ kind: "back" })),
  ];
  const cells = data.cells.map(([name, cell]) => element("div", {}, element("dt", {}, name), element("dd", {}, cell)));
  card.append(
    element(
      "section",
      {},
      element("p", { className: "about" }, data.about),
      element("div", { className: data.text.length > LONG_TEXT ? "text long" : "text", dir: "auto", tabIndex: 0 }, data.text),
      element("dl", {}, ...cells),
    ),
    element("section", {}, element("div", { className: "others" }, ...others), box, list),
    status,
  );
  close();

  card.press = (key) => {
    if (key === "Escape") return close();
    const offered = box.hidden ? [...list.children, ...others] : others;
    offered.find((each) => each.firstChild.textContent === (key === "Enter" ? "↵" : key.toUpperCase()))?.click();
  };
  card.wasAnswered = () => sentAt > 0;
  return card;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const earlier = parentElement.querySelector(".card");
  if (earlier?.dataset.turn !== data.turn) {
    const card = draw(data, (action) => setTriggerValue("action", action));
    card.dataset.turn = data.turn;
    earlier?.remove();
    parentElement.append(card);
    if (earlier?.wasAnswered()) card.querySelector(".status").scrollIntoView({ block: "start" });
    // The picker of files would otherwise keep the keys.
    if (!earlier && document.activeElement.matches("[role=combobox][aria-expanded=false]")) document.activeElement.blur();
  }

  const card = parentElement.querySelector(".card");
  function listen(event) {
    const isTyping = event.composedPath()[0].matches?.("input, textarea, select, [role=dialog] *");
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !card.checkVisibility()) return;
    if (isTyping && event.key !== "Escape") return;
    const isOnControl = event.composedPath()[0].matches?.("a, summary, button:not([role=tab], [role=checkbox])");
    if (event.key === "Enter" && (isOnControl || !data.ticked)) return;
    if (/^([\dfnsb]|Enter)$/i.test(event.key)) event.preventDefault(); // Or the letter would land in the box that it opens.
    card.press(event.key);
  }
  parentElement.stopListening?.();
  document.addEventListener("keydown", listen);
  return (parentElement.stopListening = () => document.removeEventListener("keydown", listen));
}
