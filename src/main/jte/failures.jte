@import dev.rowcall.internal.model.FailureCause
@param PageContext context
@param FailurePages.FailuresPage page
@template.layout(context = context, title = "Failures", section = "Failures", content = @`
  <div class="heading">
    <h1>Failures @if(!context.field("queue").isEmpty())<span class="hint">on</span> @template.queueLink(context, context.field("queue"))@endif</h1>
    <p class="hint">Jobs with no attempt left, by the exception at the root of their last error. # stands for a number or an id</p>
  </div>
  @if(!page.deadLetterQueues().isEmpty())
    <p class="banner list">Jobs that fail for good and go to a dead-letter queue are not listed here. See the jobs of
      @for(String queue : page.deadLetterQueues())<a href="${context.url("/jobs", "queue", queue)}">${queue}</a> @endfor
    </p>
  @endif
  <div id="causes" class="stack" data-live>
    @if(page.causes().isEmpty())
      @template.empty(title = "No failed jobs", content = @`
        <p>A job shows here once it has spent all its attempts. Until then it is among the
          <a href="${context.url("/jobs", "queue", context.field("queue"), "state", "scheduled")}">scheduled jobs</a>, with its last error.</p>
      `)
    @else
      <div class="card table">
        <table>
          <thead>
            <tr><th>Cause</th><th>Queue</th><th class="number">Jobs</th><th>Latest</th>@if(context.isAdmin())<th><span class="unseen">Actions</span></th>@endif</tr>
          </thead>
          <tbody>
            @for(FailureCause cause : page.causes())
              !{JobFilter filter = JobFilter.ofCause(cause);}
              <tr>
                <td class="wide">
                  <a class="line strong" title="${cause.type()}" href="${context.url(filter.path())}">${Formats.errorType(cause.type())}</a>
                  <span class="message hint">${Formats.truncate(cause.message(), 200)}</span>
                </td>
                <td>@template.queueLink(context, cause.queue())</td>
                <td class="number bad" data-label="jobs">${Formats.capped(cause.count(), FailureCause.CAP)}</td>
                <td class="nowrap"><a href="${context.jobUrl(cause.id())}">@template.time(context, cause.failedAt())</a></td>
                @if(context.isAdmin())
                  <td class="number">
                    @template.form(context = context, action = filter.path("/failures/retry"), content = @`
                      <button>Retry all…</button>
                      <button formaction="${context.url(filter.path("/failures/cancel"))}">Cancel all…</button>
                    `)
                  </td>
                @endif
              </tr>
            @endfor
          </tbody>
        </table>
      </div>
      @if(page.mayOmitCauses())
        <p class="hint">A queue with more than ${FailureCause.MOST} causes may have some that are not listed. Its list of failed jobs has them all.</p>
      @endif
    @endif
  </div>
`)
