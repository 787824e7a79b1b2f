@param PageContext context
@param QueuePages.Board page
@template.layout(context = context, title = "Overview", section = "Overview", content = @`
  <h1 class="unseen">Overview</h1>
  @template.board(context = context, board = page)
  <section id="queues" aria-label="Queues" data-live>
    @if(page.queues().isEmpty())
      @template.empty(title = "No queues yet", content = @`
        <p>A queue appears as soon as a job, a handler or a setting names it. From SQL, this makes one:</p>
        <pre>select rowcall.enqueue('greetings', '{"name": "Ada"}');</pre>
      `)
    @else
      <div class="card table">
        <table>
          <thead>
            <tr>
              <th>Queue</th><th class="number">Ready</th><th class="number">Running</th><th class="number">Scheduled</th>
              <th class="number">Blocked</th><th class="number">Failed</th><th class="number">Oldest wait</th>
              <th class="number">Attempts a minute</th><th class="number">Failure rate</th>
            </tr>
          </thead>
          <tbody>
            @for(QueueHealth queue : page.queues())
              <tr>
                <th scope="row">@template.queueLink(context, queue.name()) @template.queueStatus(queue)</th>
                @template.depth(context, queue, "ready", queue.stats().ready())
                @template.depth(context, queue, "running", queue.stats().running())
                @template.depth(context, queue, "scheduled", queue.stats().scheduled())
                @template.depth(context, queue, "blocked", queue.stats().blocked())
                @template.depth(context, queue, "failed", queue.stats().failed())
                <td class="number" data-label="oldest wait">${queue.stats().ready() == 0 ? "–" : Formats.seconds(queue.stats().oldestReadySeconds())}</td>
                <td class="number" data-label="a minute">${Formats.rate(queue.perMinute())}</td>
                <td class="number ${queue.recent().failed() > 0 ? "bad" : ""}" data-label="failure rate">${Formats.failureRate(queue.recent())}</td>
              </tr>
            @endfor
          </tbody>
        </table>
      </div>
    @endif
  </section>
`)
