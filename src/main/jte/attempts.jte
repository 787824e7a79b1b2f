@import dev.rowcall.JobError
@import dev.rowcall.JobState
@import dev.rowcall.internal.job.StoredJob
@import java.util.List
@param PageContext context
@param StoredJob job
!{List<JobError> errors = job.errors();}
!{List<String> traces = job.traces();}
<section class="card padded attempts">
  <h2>Attempts</h2>
  @if(job.state() == JobState.RUNNING || job.state() == JobState.SUCCEEDED)
    <div>
      <h3>Attempt ${job.attempts()} <span class="state ${Formats.name(job.state())}">${Formats.name(job.state())}</span>
        <span class="hint">@template.time(context, job.finishedAt().or(job::startedAt).orElse(job.runAt()))</span></h3>
    </div>
  @elseif(errors.isEmpty())
    <p class="hint">None has been spent.</p>
  @endif
  @for(int i = errors.size() - 1; i >= 0; i--)
    !{JobError error = errors.get(i);}
    <div>
      <h3>${error.attempt() == 0 ? "Before any attempt" : "Attempt " + error.attempt()}
        <a class="bad" href="${context.url("/jobs", "queue", job.queue(), "error", error.type())}">${error.type()}</a>
        <span class="hint">@template.time(context, error.at())</span></h3>
      <p class="message">${error.message()}</p>
      @if(!traces.get(i).isEmpty())
        <details open="${i == errors.size() - 1 && job.state() == JobState.FAILED}">
          <summary>Stack trace</summary>
          <pre class="trace" tabindex="0">${traces.get(i)}</pre>
        </details>
      @endif
    </div>
  @endfor
  @if(!errors.isEmpty() && errors.get(0).attempt() > 1)
    <p class="hint">Only the latest hundred errors are kept.</p>
  @endif
</section>
