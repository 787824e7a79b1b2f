// Draws the charts, and adds shortcuts. Pages and forms work without this script.

const plots = new Map();
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function draw(element) {
  const colour = (name) => getComputedStyle(element).getPropertyValue(name);
  const succeeded = JSON.parse(element.dataset.succeeded);
  const failed = JSON.parse(element.dataset.failed);
  const step = Number(element.dataset.step);
  const times = succeeded.map((_, bar) => Number(element.dataset.start) + (bar + 0.5) * step);
  const formatTime = (seconds) => new Date(seconds * 1000).toISOString().slice(11, 16);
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
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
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
              : `${formatTime(times[bar] - step / 2)} UTC: ${succeeded[bar]} succeeded, ${failed[bar]} failed`;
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
document.addEventListener("refreshed", drawAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
drawAll();

// On a narrow screen, a workflow opens on the page's own job.
for (const box of all(".workflow [aria-current] rect")) {
  const frame = box.closest(".workflow");
  const [left, width] = [box.x.baseVal.value, box.width.baseVal.value];
  if (left + width > frame.clientWidth) frame.scrollLeft = left + (width - frame.clientWidth) / 2;
}
