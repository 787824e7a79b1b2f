// Draws the charts, refreshes the live parts of a page, and adds shortcuts. Pages and forms work without this script.

const REFRESH_MILLIS = 3000;
const plots = new Map();
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function draw(element) {
  const colour = (name) => getComputedStyle(element).getPropertyValue(name);
  const succeeded = JSON.parse(element.dataset.succeeded);
  const failed = JSON.parse(element.dataset.failed);
  const step = Number(element.dataset.step);
  const times = succeeded.map((_, bar) => Number(element.dataset.start) + (bar + 0.5) * step);
  const formatTime = (seconds) =>
    new Date(seconds * 1000).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
  const compact = new Intl.NumberFormat("en", { notation: "compact" });
  const reading = element.parentElement.querySelector(".reading");
  const legend = reading.textContent;
  const axis = { stroke: colour("--hint"), font: "11px system-ui", ticks: { show: false }, gap: 4 };
  const bars = (fill) => ({
    fill: colour(fill),
    width: 0,
    points: { show: false },
    paths: uPlot.paths.bars({ size: [0.75] }),
  });
  const options = {
    width: element.clientWidth,
    height: element.clientHeight,
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false } },
    scales: {
      x: { range: [times[0] - step / 2, times.at(-1) + step / 2] },
      y: { range: (_plot, _min, max) => [0, Math.max(4, max * 1.1)] },
    },
    axes: [
      { ...axis, size: 24, space: 70, grid: { show: false }, values: (_plot, ticks) => ticks.map(formatTime) },
      {
        ...axis,
        size: 44,
        incrs: [...Array(30).keys()].map((i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3)),
        grid: { stroke: colour("--line"), width: 1 },
        values: (_plot, ticks) => ticks.map(compact.format),
      },
    ],
    // The failed bars are drawn over the bottom of the total bars, so the two look stacked.
    series: [{}, bars("--succeeded-bar"), bars("--failed-bar")],
    hooks: {
      setCursor: [
        ({ cursor: { idx: bar } }) => {
          reading.textContent =
            bar == null
              ? legend
              : `${formatTime(times[bar] - step / 2)}: ${succeeded[bar]} succeeded, ${failed[bar]} failed`;
        },
      ],
    },
  };
  plots.set(element, new uPlot(options, [times, succeeded.map((count, bar) => count + failed[bar]), failed], element));
}

function drawAll() {
  for (const plot of plots.values()) plot.destroy();
  plots.clear();
  all(".chart").forEach(draw);
}

// Replacing a part that is in use would discard what the user is typing or copying.
function isInUse(part) {
  const selection = getSelection();
  return (
    (!selection.isCollapsed && part.contains(selection.anchorNode)) ||
    all("input", part).some((input) => input.value !== input.defaultValue || input === document.activeElement)
  );
}

// Identifies a control across a refresh, so that the focus never moves to a button that does something else.
const identity = (control) =>
  [
    control.tagName,
    control.getAttribute("href") ?? control.textContent,
    control.form?.getAttribute("action"),
    control.form &&
      new URLSearchParams(
        all("[name=queue], [name=errorType]", control.form).map((field) => [field.name, field.value]),
      ),
  ].join();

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
  const controls = "a, button, summary, pre";
  const focused = part.contains(document.activeElement) && identity(document.activeElement);
  const index = all(controls, part)
    .filter((control) => identity(control) === focused)
    .indexOf(document.activeElement);
  part.replaceWith(fresh);
  all(controls, fresh)
    .filter((control) => identity(control) === focused)
    [index]?.focus({ preventScroll: true });
  all("pre, .workflow, .table", fresh).forEach((box, index) => {
    box.scrollTo(...(scrolled[index] ?? [0, 0]));
  });
  if (fresh.querySelector(".chart")) drawAll();
}

async function refresh() {
  const response = await fetch(location.href, { redirect: "error", signal: AbortSignal.timeout(20_000) });
  if (response.status === 401 || response.status === 404) return location.reload();
  if (!response.ok) throw new Error(`status ${response.status}`);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of all("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh && !isInUse(part) && !part.matches(":active")) replace(part, fresh);
  }
  document.getElementById("held").hidden = !all("[data-live]").some(isInUse);
}

async function refreshPeriodically() {
  while (!document.body.dataset.sentFrom && document.querySelector("[data-live]")) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLIS));
    if (!document.hidden) {
      document.getElementById("stale").hidden = await refresh().then(
        () => true,
        () => false,
      );
    }
  }
}

function updateSelection(event) {
  const boxes = all("input[type=checkbox][name=id]");
  if (event?.target.id === "all") {
    for (const box of boxes) box.checked = event.target.checked;
  }
  for (const button of all("[data-needs-selection]")) button.disabled = !boxes.some((box) => box.checked);
}

document.addEventListener("change", updateSelection);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.getElementById("find")?.focus();
  }
});
addEventListener("pageshow", () => updateSelection());
addEventListener("resize", drawAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
// Going back through the browser's history keeps what was typed into the form.
document.getElementById("go-back")?.addEventListener("click", (event) => {
  event.preventDefault();
  history.back();
});
// A form's POST address cannot be reloaded, so show the address of the page that held the form.
if (document.body.dataset.sentFrom) history.replaceState(null, "", document.body.dataset.sentFrom);
drawAll();
refreshPeriodically();
