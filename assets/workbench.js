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

if (!window.owlHasStarted) {
  window.owlHasStarted = true;
  dropSecondClicks();
  setInterval(askToSignInAgain, RETRY);
  document.body.addEventListener("click", closeSidebar);
}
