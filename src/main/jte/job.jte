@import dev.rowcall.JobState
@import dev.rowcall.internal.consumer.RedriveService
@import dev.rowcall.internal.job.IdempotencyKeys
@import dev.rowcall.internal.job.StoredJob
@import java.time.Duration
@import java.util.Optional
@import java.util.TreeMap
@param PageContext context
@param JobPages.JobPage page
!{StoredJob job = page.job();}
!{String live = job.state() == JobState.SUCCEEDED ? null : "true";}
@template.layout(context = context, title = "Job " + job.id(), section = "Jobs", content = @`
  <a class="back" href="${context.url(context.listPath().orElse(JobFilter.NONE.with("queue", job.queue()).path()))}">
    ← ${context.listPath().isPresent() ? "Back to the list" : "Jobs of " + job.queue()}</a>
  <div class="heading top-aligned">
    <h1 id="title" data-live="${live}">Job #${job.id()} <span class="hint">on</span> @template.queueLink(context, job.queue())
      <span id="state" class="state ${Formats.name(job.state())}">${Formats.name(job.state())}</span></h1>
    @if(context.isAdmin())
      <div id="actions" class="buttons top-aligned" data-live="${live}">
        @if(JobForms.canReschedule(job.state()))
          @template.form(context = context, action = "/jobs/" + job.id() + "/reschedule", content = @`
            <div class="inline-form">
              <div>
                @template.input(context = context, name = "due", value = context.inputValue("due", ""), label = "When it is due", required = true,
                  placeholder = "now, 10m or 2030-01-31 09:00")
                <p id="due-about" class="hint">A time is in UTC, unless you add a zone</p>
              </div>
              <button>Reschedule</button>
            </div>
          `)
        @endif
        @if(JobForms.canRetry(job.state()))
          @template.form(context = context, action = "/jobs/retry?id=" + job.id(), content = @`<button class="primary">Retry</button>`)
        @endif
        @if(JobForms.canCancel(job.state()))
          @template.form(context = context, action = "/jobs/cancel?id=" + job.id(), content = @`<button>Cancel…</button>`)
        @endif
      </div>
    @endif
  </div>
  <div id="job" class="stack" data-live="${live}">
    @if(!page.waits().isEmpty())
      <section id="waits" class="card diagnoses" aria-label="Why it is not running">@template.diagnoses(context, page.waits(), false)</section>
    @endif
    !{String failed = job.headers().get("rowcall-failed-job");}
    @if(failed != null)
      <p class="banner">It calls <code>onFailure</code> for job <a href="${context.url("/jobs/" + failed)}">#${failed}</a>.</p>
    @endif
    @if(job.state() == JobState.SUCCEEDED && job.worker().equals(Optional.of(RedriveService.WORKER)))
      <p class="banner">No consumer has completed this message. A move task has sent it on, as
        <a href="${context.url("/jobs", "header", IdempotencyKeys.HEADER + ":" + job.idempotencyKey())}">a new job</a>.</p>
    @endif
    @if(job.progress().isPresent())
      <label class="card padded progress">
        <span>Progress</span>
        <progress value="${job.progress().get().fraction()}"></progress>
        <span>${Math.round(100 * job.progress().get().fraction())}% <span class="hint">${job.progress().get().note()}</span></span>
      </label>
    @endif
    <dl class="card padded fields facts">
      @template.fact("Enqueued", Optional.of(Formats.absolute(job.createdAt())))
      @template.fact("Due", Optional.of(Formats.absolute(job.runAt())))
      @template.fact("Expires", job.expireAt().map(Formats::absolute))
      @template.fact("Started", job.startedAt().map(Formats::absolute))
      @template.fact("Ended", job.finishedAt().map(Formats::absolute))
      @template.fact("Ran for", job.startedAt().map(start -> Formats.duration(Duration.between(start, job.finishedAt().orElse(context.now())).abs())))
      @template.fact("Worker", job.worker())
      @template.fact("Attempts", Optional.of(Formats.number(job.attempts())))
      @template.fact("Priority", Optional.of(Formats.number(job.priority())))
      @template.fact("Group", job.group())
      @template.fact("Unique key", job.unique())
      @template.fact("Debounce key", job.debounce())
      @template.fact("Tenant", job.tenant())
      @template.fact("Parents", page.parents())
      @template.fact("Idempotency key", Optional.of(job.idempotencyKey()))
    </dl>
    <div class="columns">
      <section class="card padded">
        <h2>Payload</h2>
        <pre id="payload" tabindex="0">${IndentedJson.of(job.payloadJson())}</pre>
      </section>
      @if(job.resultJson() != null)
        <section class="card padded">
          <h2>Result</h2>
          <pre id="result" tabindex="0">${IndentedJson.of(job.resultJson())}</pre>
        </section>
      @endif
      @if(!job.headers().isEmpty())
        <section class="card padded">
          <h2>Headers</h2>
          <dl class="fields">
            @for(var header : new TreeMap<>(context.caller().masking().headers(job.headers())).entrySet())
              <div>
                <dt>${header.getKey()}</dt>
                <dd>
                  @if(JobFilter.canFilterBy(header))
                    <a href="${context.url("/jobs", "header", header.getKey() + ":" + header.getValue())}">${header.getValue()}</a>
                  @else
                    ${header.getValue()}
                  @endif
                </dd>
              </div>
            @endfor
          </dl>
        </section>
      @endif
    </div>
  </div>
  <div id="job-steps" class="stack" data-live="${live}">@template.steps(context, job)</div>
  <div id="job-history" class="stack" data-live="${live}">
    @template.workflow(context, page.workflow(), job.id())
    @template.attempts(context, job)
  </div>
`)
