@import dev.rowcall.internal.model.AttemptCounts
@import dev.rowcall.QueueStats
@param PageContext context
@param QueuePages.Board board
@param String queue = ""
<section id="diagnoses" class="card diagnoses" aria-label="What needs attention" data-live>
  @template.diagnoses(context, board.diagnoses(), queue.isEmpty())
  @if(board.diagnoses().isEmpty())
    <div class="diagnosis fine"><div><h2>Nothing needs attention</h2></div></div>
  @endif
</section>
<section id="tiles" class="tiles" aria-label="Totals" data-live>
  <a href="${context.url("/jobs", "queue", queue, "state", "ready")}"><span class="state ready">ready</span><b>${board.total(QueueStats::ready)}</b></a>
  <a href="${context.url("/jobs", "queue", queue, "state", "running")}"><span class="state running">running</span><b>${board.total(QueueStats::running)}</b></a>
  <a href="${context.url("/jobs", "queue", queue, "state", "scheduled")}"><span class="state scheduled">scheduled</span><b>${board.total(QueueStats::scheduled)}</b></a>
  <a href="${context.url("/jobs", "queue", queue, "state", "blocked")}"><span class="state blocked">blocked</span><b>${board.total(QueueStats::blocked)}</b></a>
  <a href="${context.url("/failures", "queue", queue)}"><span class="state failed">failed</span><b>${board.total(QueueStats::failed)}</b></a>
  <div><span>oldest wait</span><b>${board.oldestWait() == 0 ? "–" : Formats.seconds(board.oldestWait())}</b></div>
  <div title="In the last five minutes"><span>attempts a minute</span><b>${Formats.rate(board.perMinute())}</b></div>
  <div title="Of the attempts in the last five minutes"><span>failure rate</span><b>${Formats.failureRate(board.recent())}</b></div>
</section>
<section id="charts" class="columns" aria-label="Attempts over time" data-live>
  @for(Chart chart : board.charts())
    <figure class="card">
      <figcaption>
        <h2>${chart.title()}</h2>
        <span class="state succeeded">${Formats.number(chart.total().succeeded())} succeeded</span>
        <span class="state failed">${Formats.number(chart.total().failed())} failed</span>
        <span class="hint reading">attempts in each ${Formats.seconds(chart.barSeconds())}, times in UTC</span>
      </figcaption>
      <div class="chart" aria-hidden="true" data-start="${chart.start()}" data-step="${chart.barSeconds()}"
           data-succeeded="${chart.series(AttemptCounts::succeeded)}" data-failed="${chart.series(AttemptCounts::failed)}"></div>
    </figure>
  @endfor
</section>
