@import dev.rowcall.internal.model.FailureCause
@import java.util.List
@param PageContext context
@param List<FailureCause> page
@template.layout(context = context, title = "Failures", section = "Failures", content = @`
  <div class="heading">
    <h1>Failures @if(!context.field("queue").isEmpty())<span class="hint">on</span> @template.queueLink(context, context.field("queue"))@endif</h1>
    <p class="hint">Jobs with no attempt left, by their last error; up to ${FailureCause.MOST} causes for each queue</p>
  </div>
  <div id="causes" data-live>
    @if(page.isEmpty())
      @template.empty(title = "No failed jobs", content = @`
        <p>A job shows here once it has spent all its attempts. Until then it is among the
          <a href="${context.url("/jobs", "queue", context.field("queue"), "state", "scheduled")}">scheduled jobs</a>, with its last error.</p>
      `)
    @else
      <div class="card table">
        <table>
          <thead>
            <tr><th>Cause and latest message</th><th>Queue</th><th class="number">Jobs</th><th>Latest</th>@if(context.isAdmin())<th><span class="unseen">Actions</span></th>@endif</tr>
          </thead>
          <tbody>
            @for(FailureCause cause : page)
              <tr>
                <td class="wide">
                  <a class="line strong" title="${cause.type()}"
                     href="${context.url("/jobs", "queue", cause.queue(), "state", "failed", "errorType", cause.type())}">${Formats.errorType(cause.type())}</a>
                  <span class="line hint">${Formats.truncate(cause.message(), 200)}</span>
                </td>
                <td>@template.queueLink(context, cause.queue())</td>
                <td class="number bad" data-label="jobs">${Formats.capped(cause.count(), FailureCause.CAP)}</td>
                <td class="nowrap"><a href="${context.url("/jobs/" + cause.id())}">@template.time(context, cause.failedAt())</a></td>
                @if(context.isAdmin())
                  <td class="number">
                    @template.form(context = context, action = "/failures/retry", content = @`
                      <input type="hidden" name="queue" value="${cause.queue()}">
                      <input type="hidden" name="errorType" value="${cause.type()}">
                      <button>Retry all…</button>
                      <button formaction="${context.url("/failures/cancel")}">Cancel all…</button>
                    `)
                  </td>
                @endif
              </tr>
            @endfor
          </tbody>
        </table>
      </div>
    @endif
  </div>
`)
