// Draws the charts, keeps live parts fresh, and adds some conveniences. Every page and action works without it.

const REFRESH_MILLIS = 3000;
const plots = new Map();
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function draw(element) {
  const colour = (name) => getComputedStyle(element).getPropertyValue(name);
  const succeeded = JSON.parse(element.dataset.succeeded);
  const failed = JSON.parse(element.dataset.failed);
  const step = Number(element.dataset.step);
  const times = succeeded.map((_, bar) => Number(element.dataset.start) + (bar + 0.5) * step);
  const clock = (seconds) =>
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
      y: { range: (_plot, _least, most) => [0, Math.max(4, most * 1.1)] },
    },
    axes: [
      { ...axis, size: 24, space: 70, grid: { show: false }, values: (_plot, ticks) => ticks.map(clock) },
      {
        ...axis,
        size: 44,
        incrs: [...Array(30).keys()].map((i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3)),
        grid: { stroke: colour("--line"), width: 1 },
        values: (_plot, ticks) => ticks.map(compact.format),
      },
    ],
    // Stacked: the failures are drawn over the foot of the total.
    series: [{}, bars("--succeeded-bar"), bars("--failed-bar")],
    hooks: {
      setCursor: [
        ({ cursor: { idx: bar } }) => {
          reading.textContent =
            bar == null
              ? legend
              : `${clock(times[bar] - step / 2)}: ${succeeded[bar]} succeeded, ${failed[bar]} failed`;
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

// Replacing it would take away what someone is typing or copying.
function isInUse(part) {
  const selection = getSelection();
  return (
    (!selection.isCollapsed && part.contains(selection.anchorNode)) ||
    all("input", part).some((input) => input.value !== input.defaultValue || input === document.activeElement)
  );
}

// Tells a control from the others, so that the focus never moves to a button that does something else.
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
    .forEach((details, place) => {
      details.open = open[place] ?? details.open;
    });
  const scrolled = all("pre, .workflow, .table", part).map((box) => [box.scrollLeft, box.scrollTop]);
  const controls = "a, button, summary, pre";
  const focused = part.contains(document.activeElement) && identity(document.activeElement);
  const place = all(controls, part)
    .filter((control) => identity(control) === focused)
    .indexOf(document.activeElement);
  part.replaceWith(fresh);
  all(controls, fresh)
    .filter((control) => identity(control) === focused)
    [place]?.focus({ preventScroll: true });
  all("pre, .workflow, .table", fresh).forEach((box, place) => {
    box.scrollTo(...(scrolled[place] ?? [0, 0]));
  });
  if (fresh.querySelector(".chart")) drawAll();
}

async function refresh() {
  const answer = await fetch(location.href, { redirect: "error", signal: AbortSignal.timeout(20_000) });
  if (answer.status === 401 || answer.status === 404) return location.reload();
  if (!answer.ok) throw new Error(`status ${answer.status}`);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  for (const part of all("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh && !isInUse(part) && !part.matches(":active")) replace(part, fresh);
  }
  document.getElementById("held").hidden = !all("[data-live]").some(isInUse);
}

async function keepFresh() {
  while (!document.body.dataset.sentFrom && document.querySelector("[data-live]")) {
    await new Promise((wake) => setTimeout(wake, REFRESH_MILLIS));
    if (!document.hidden) {
      document.getElementById("stale").hidden = await refresh().then(
        () => true,
        () => false,
      );
    }
  }
}

function followSelection(event) {
  const boxes = all("input[type=checkbox][name=id]");
  if (event?.target.id === "all") {
    for (const box of boxes) box.checked = event.target.checked;
  }
  for (const button of all("[data-needs-selection]")) button.disabled = !boxes.some((box) => box.checked);
}

document.addEventListener("change", followSelection);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.getElementById("find")?.focus();
  }
});
addEventListener("pageshow", () => followSelection());
addEventListener("resize", drawAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
// The browser's own way back keeps what was typed into the form.
document.getElementById("go-back")?.addEventListener("click", (event) => {
  event.preventDefault();
  history.back();
});
// The address that a form was sent to cannot be opened again.
if (document.body.dataset.sentFrom) history.replaceState(null, "", document.body.dataset.sentFrom);
drawAll();
keepFresh();
