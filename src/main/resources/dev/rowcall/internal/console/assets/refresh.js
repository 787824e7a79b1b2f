// Refreshes the parts of a page that are marked data-live, unless that would get in the user's way.

const REFRESH_MILLIS = 3000;
// Longer than a double click, and than the time from seeing a button to pressing it.
const SETTLE_MILLIS = 700;
const CONTROLS = "a, button, summary, input:not([type=hidden]), pre";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const show = (id, isShown) => document.getElementById(id).toggleAttribute("hidden", !isShown);

// A pointer that stays still sends no event to the next page.
let pointer = JSON.parse(sessionStorage.getItem("rowcall.pointer"));
let movedAt = -Infinity;
let pressedAt = -Infinity;

// Replacing a part that is in use would discard what the user is typing or copying.
function isInUse(part) {
  const selection = getSelection();
  return (
    (!selection.isCollapsed && part.contains(selection.anchorNode)) ||
    all("input:not([type=hidden])", part).some(
      (input) => input.value !== input.defaultValue || input.ariaInvalid || input === document.activeElement,
    )
  );
}

// Identifies a control across a refresh by what it does. A form's action names its job, queue or cause.
const identity = (control) =>
  [
    control.tagName,
    control.getAttribute("href") ?? control.getAttribute("formaction") ?? control.form?.getAttribute("action"),
    control.matches("button, summary") && control.textContent,
  ].join();

function underPointer() {
  const control = pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest("a, button, summary");
  return { identity: control && identity(control), isButton: control?.matches("button, .button") };
}

function replace(part, fresh) {
  const open = all("details", part)
    .map((details) => details.open)
    .reverse();
  all("details", fresh)
    .reverse()
    .forEach((details, index) => {
      details.open = open[index] ?? details.open;
    });
  const scrolled = all("pre, .workflow, .table", part).map((box) => [box.scrollLeft, box.scrollTop]);
  const focused = part.contains(document.activeElement) && identity(document.activeElement);
  const alike = (root) => all(CONTROLS, root).filter((control) => identity(control) === focused);
  const index = alike(part).indexOf(document.activeElement);
  part.replaceWith(fresh);
  alike(fresh)[index]?.focus({ preventScroll: true });
  all("pre, .workflow, .table", fresh).forEach((box, index) => {
    box.scrollTo(...(scrolled[index] ?? [0, 0]));
  });
}

// Takes the replacement back, before it is painted, if it has changed what a click would do. Returns whether it stays.
function replaceSteadily(part, fresh) {
  const before = underPointer();
  replace(part, fresh);
  const after = underPointer();
  const isSteady = before.identity ? before.identity === after.identity : !after.isButton;
  if (!isSteady) replace(fresh, part);
  return isSteady;
}

function place(button) {
  const { x, y } = button.getBoundingClientRect();
  return [identity(button), Math.round(x / 8), Math.round(y / 8)].join();
}

// Nobody knows where a finger or a moving pointer will land, so a button that has just come to its place waits a moment.
function holdMovedButtons(placesBefore) {
  if (navigator.maxTouchPoints === 0 && performance.now() - movedAt > SETTLE_MILLIS) return;
  for (const button of all("main button:enabled").filter((button) => !placesBefore.includes(place(button)))) {
    button.disabled = true;
    setTimeout(() => button.removeAttribute("disabled"), SETTLE_MILLIS);
  }
}

async function refresh() {
  const response = await fetch(location.href, { redirect: "error", signal: AbortSignal.timeout(20_000) });
  if (response.status === 401 || response.status === 404) return location.reload();
  if (!response.ok) throw new Error(`status ${response.status}`);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // Both clicks of a double click must send the same form.
  if (performance.now() - pressedAt < SETTLE_MILLIS || document.querySelector("main :active")) return;

  const places = all("main button").map(place);
  const parts = all("[data-live]").filter((part) => page.getElementById(part.id) && !isInUse(part));
  const steadied = parts.filter((part) => !replaceSteadily(part, page.getElementById(part.id)));
  holdMovedButtons(places);
  show("held", all("[data-live]").some(isInUse));
  show("steadied", steadied.length > 0);
  document.dispatchEvent(new Event("refreshed"));
}

for (const type of ["pointerover", "pointermove"]) {
  document.addEventListener(type, (event) => {
    if (type === "pointermove") movedAt = performance.now();
    pointer = event.pointerType === "touch" ? null : { x: event.clientX, y: event.clientY };
  });
}
document.documentElement.addEventListener("pointerleave", () => {
  pointer = null;
});
addEventListener("pagehide", () => sessionStorage.setItem("rowcall.pointer", JSON.stringify(pointer)));
for (const type of ["pointerdown", "submit"]) {
  document.addEventListener(type, () => {
    pressedAt = performance.now();
  });
}

// A form's POST address cannot be loaded again, so show the address of the page that held the form.
if (document.body.dataset.sentFrom) history.replaceState(null, "", document.body.dataset.sentFrom);

while (document.querySelector("[data-live]")) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLIS));
  if (!document.hidden) {
    await refresh().then(
      () => show("stale", false),
      () => show("stale", true),
    );
  }
}
