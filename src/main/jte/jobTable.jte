@import dev.rowcall.JobError
@import dev.rowcall.JobState
@import dev.rowcall.internal.job.StoredJob
@import java.util.List
@param PageContext visit
@param List<StoredJob> jobs
@param boolean selects
<div class="card table">
  <table>
    <thead>
      <tr>
        @if(selects)<th class="narrow"><input type="checkbox" id="all" aria-label="Select all on this page"></th>@endif
        <th>Job</th><th>Queue</th><th>State</th><th>Payload and last error</th><th class="number">Attempts</th><th>When</th>
      </tr>
    </thead>
    <tbody>
      @for(StoredJob job : jobs)
        !{List<JobError> errors = job.errors();}
        <tr>
          @if(selects)
            <td class="narrow">
              @if(job.state() != JobState.SUCCEEDED)<input type="checkbox" name="id" value="${job.id()}" aria-label="Select job ${job.id()}">@endif
            </td>
          @endif
          <td><a href="${visit.url("/jobs/" + job.id())}">#${job.id()}</a></td>
          <td>@template.queueLink(visit, job.queue())</td>
          <td><span class="state ${Formats.name(job.state())}">${Formats.name(job.state())}</span></td>
          <td class="wide">
            <code class="line">${Formats.start(job.payloadJson(), 160)}</code>
            @if(!errors.isEmpty() && job.state() != JobState.SUCCEEDED)
              !{JobError last = errors.get(errors.size() - 1);}
              <span class="line bad">
                <a class="bad" title="${last.type()}" href="${visit.url("/jobs", "queue", job.queue(), "errorType", last.type())}">${Formats.errorType(last.type())}</a>:
                ${Formats.start(last.message(), 160)}
              </span>
            @endif
          </td>
          <td class="number" data-label="attempts">${job.attempts()}</td>
          <td class="hint nowrap">
            ${job.isFinished() ? "ended" : job.state() == JobState.RUNNING ? "started" : "due"}
            @template.time(visit, job.finishedAt().or(job::startedAt).orElse(job.runAt()))
          </td>
        </tr>
      @endfor
    </tbody>
  </table>
</div>
