@import dev.rowcall.JobError
@import dev.rowcall.JobState
@import dev.rowcall.internal.job.StoredJob
@import java.util.List
@param PageContext context
@param List<StoredJob> jobs
@param JobFilter filter
@param boolean selectable
<div class="card table">
  <table>
    <thead>
      <tr>
        @if(selectable)<th class="narrow"><span class="unseen">Selected</span></th>@endif
        <th>Job</th><th>Queue</th><th>State</th><th>Payload and last error</th><th class="number">Attempts</th><th>When</th>
      </tr>
    </thead>
    <tbody>
      @for(StoredJob job : jobs)
        !{List<JobError> errors = job.errors();}
        <tr>
          @if(selectable)
            <td class="narrow">
              @if(job.state() != JobState.SUCCEEDED)
                <label class="check"><input type="checkbox" name="id" value="${job.id()}" aria-label="Select job ${job.id()}"
                                            checked="${context.typed("id").contains(Long.toString(job.id()))}"></label>
              @endif
            </td>
          @endif
          <td><a href="${context.jobUrl(job.id())}">#${job.id()}</a></td>
          <td>@template.queueLink(context, job.queue())</td>
          <td><span class="state ${Formats.name(job.state())}">${Formats.name(job.state())}</span></td>
          <td class="wide">
            <code class="line">${Formats.truncate(job.payloadJson(), 160)}</code>
            @if(!errors.isEmpty() && job.state() != JobState.SUCCEEDED)
              !{JobError last = errors.get(errors.size() - 1);}
              <span class="line bad">
                <a class="bad" title="${last.type()}" href="${context.url(filter.with("error", last.type()).path())}">${Formats.errorType(last.type())}</a>:
                ${Formats.truncate(last.message(), 160)}
              </span>
            @endif
          </td>
          <td class="number" data-label="attempts">${job.attempts()}</td>
          <td class="hint nowrap">
            ${job.isFinished() ? "ended" : job.state() == JobState.RUNNING ? "started" : "due"}
            @template.time(context, job.finishedAt().or(job::startedAt).orElse(job.runAt()))
          </td>
        </tr>
      @endfor
    </tbody>
  </table>
</div>
