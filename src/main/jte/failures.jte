@import dev.rowcall.internal.model.FailureCause
@import java.util.List
@param PageContext visit
@param List<FailureCause> page
@template.layout(visit = visit, title = "Failures", section = "Failures", content = @`
  <div class="heading">
    <h1>Failures @if(!visit.field("queue").isEmpty())<span class="hint">on</span> @template.queueLink(visit, visit.field("queue"))@endif</h1>
    <p class="hint">Jobs with no attempt left, by their last error; up to ${FailureCause.MOST} causes for each queue</p>
  </div>
  <div id="causes" data-live>
    @if(page.isEmpty())
      @template.empty(title = "No failed jobs", content = @`
        <p>A job shows here once it has spent all its attempts. Until then it is among the
          <a href="${visit.url("/jobs", "queue", visit.field("queue"), "state", "scheduled")}">scheduled jobs</a>, with its last error.</p>
      `)
    @else
      <div class="card table">
        <table>
          <thead>
            <tr><th>Cause and latest message</th><th>Queue</th><th class="number">Jobs</th><th>Latest</th>@if(visit.isAdmin())<th><span class="unseen">Actions</span></th>@endif</tr>
          </thead>
          <tbody>
            @for(FailureCause cause : page)
              <tr>
                <td class="wide">
                  <a class="line strong" title="${cause.type()}"
                     href="${visit.url("/jobs", "queue", cause.queue(), "state", "failed", "errorType", cause.type())}">${Formats.errorType(cause.type())}</a>
                  <span class="line hint">${Formats.start(cause.message(), 200)}</span>
                </td>
                <td>@template.queueLink(visit, cause.queue())</td>
                <td class="number bad" data-label="jobs">${Formats.capped(cause.count(), FailureCause.CAP)}</td>
                <td class="nowrap"><a href="${visit.url("/jobs/" + cause.id())}">@template.time(visit, cause.failedAt())</a></td>
                @if(visit.isAdmin())
                  <td class="number">
                    @template.form(visit = visit, action = "/failures/retry", content = @`
                      <input type="hidden" name="queue" value="${cause.queue()}">
                      <input type="hidden" name="errorType" value="${cause.type()}">
                      <button>Retry all…</button>
                      <button formaction="${visit.url("/failures/cancel")}">Cancel all…</button>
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
