// What every page of the workbench does in the browser. Streamlit runs this again on each page, so it starts only once.

const DOUBLE_CLICK = 900; // ms, the slowest that Windows allows
const RETRY = 1000; // ms between two checks of a lost connection
const STEPPERS = "[data-testid=stNumberInput], [data-testid=stPagination]";

const app = document.querySelector("[data-testid=stApp]");
const isRunning = () => app.dataset.testScriptState !== "notRunning";

// Streamlit would run a button's action once for each click. So a click is dropped if it is the second of a double
// click, even where the page has put something else under the pointer, or if that button's action is still running.
function dropSecondClicks() {
  let pressedAt = -Infinity;
  let unanswered;
  new MutationObserver(() => isRunning() || (unanswered = null)).observe(app, { attributes: true });

  function onClick(event) {
    if (!event.isTrusted) return; // Review's keys press its buttons in this way.
    const button = event.composedPath().find((each) => each.matches?.("button") && !each.closest(STEPPERS));
    const isDouble = event.detail > 1 && DOUBLE_CLICK > event.timeStamp - pressedAt;
    if (isDouble || (button && button === unanswered && isRunning())) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      pressedAt = button ? event.timeStamp : -Infinity;
      unanswered = button?.matches("[data-testid^=stBaseButton]") ? button : null;
    }
  }
  document.addEventListener("click", onClick, { capture: true });
}

// After signing out in another tab, or a restart of the server, Streamlit would try to reconnect for ever.
async function askToSignInAgain() {
  if (app.dataset.testConnectionState === "CONNECTED" || !document.querySelector(".owl-sign-out")) return;
  const answer = await fetch(location.href, { method: "HEAD", cache: "no-store" }).catch(() => null);
  if (answer?.status === 401) location.reload();
}

// On a phone the sidebar covers the page, so close it after a choice, by imitating a press outside it.
function closeSidebar({ target }) {
  if (target.closest(".st-key-menu a")) {
    document.querySelector("[data-testid=stMain]").dispatchEvent(new MouseEvent("mousedown", { bubbles: true }));
  }
}

// For a popover inside a form, Enter would press the form's first button, or none. Press the popover's own instead.
function submitPopover(event) {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("[data-testid=stTextInput] input")) return;
  const popover = event.target.closest("[data-testid=stPopoverBody]:not(:has([data-testid=stForm]))");
  const button = popover?.querySelector("[data-testid=stFormSubmitButton] button");
  if (!button) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat && !isRunning()) button.click(); // A second press would dismiss a warning before it is read.
}

// When an action replaces the button that was pressed, the focus leaves the dialog, which then gets no more keys.
function closeDialog({ key, target }) {
  if (key !== "Escape" || target !== document.body) return;
  document.querySelector("[role=dialog] button[aria-label=Close]")?.click();
}

if (!window.owlHasStarted) {
  window.owlHasStarted = true;
  dropSecondClicks();
  setInterval(askToSignInAgain, RETRY);
  document.body.addEventListener("click", closeSidebar);
  document.addEventListener("keydown", submitPopover, { capture: true });
  document.addEventListener("keydown", closeDialog);
}
