@import dev.rowcall.JobState
@import java.util.List
@param PageContext context
@param JobPages.Listing page
!{List<String> filters = List.of("queue", "state", "tenant", "errorType", "header");}
@template.layout(context = context, title = "Jobs", section = "Jobs", content = @`
  <h1>Jobs</h1>
  <form class="filters" action="${context.url("/jobs")}">
    <label>Queue
      <select name="queue">
        <option value="">All</option>
        @for(String queue : page.queues())
          <option selected="${queue.equals(context.field("queue"))}">${queue}</option>
        @endfor
      </select>
    </label>
    <label>State
      <select name="state">
        <option value="">All</option>
        @for(JobState state : JobState.values())
          <option selected="${Formats.name(state).equalsIgnoreCase(context.field("state"))}">${Formats.name(state)}</option>
        @endfor
      </select>
    </label>
    <label>Tenant <input name="tenant" value="${context.field("tenant")}" size="12"></label>
    <label>Type of last error <input name="errorType" value="${context.field("errorType")}" placeholder="with its package"></label>
    <label>Header <input name="header" value="${context.field("header")}" placeholder="name:value"></label>
    <button>Filter</button>
  </form>
  @if(!page.jobs().isEmpty() && context.isAdmin())
    @template.form(context = context, action = "/jobs/retry", content = @`
      <div class="buttons toolbar">
        <button data-needs-selection>Retry selected</button>
        <button data-needs-selection formaction="${context.url("/jobs/cancel")}">Cancel selected…</button>
        @if(context.field("state").equals("failed"))
          @for(String filter : filters)
            <input type="hidden" name="${filter}" value="${context.field(filter)}">
          @endfor
          <span class="gap"></span>
          <button formaction="${context.url("/failures/retry")}">Retry all that match…</button>
          <button formaction="${context.url("/failures/cancel")}">Cancel all that match…</button>
        @endif
      </div>
      @template.jobTable(context, page.jobs(), true)
    `)
  @elseif(!page.jobs().isEmpty())
    @template.jobTable(context, page.jobs(), false)
  @elseif(!page.next().isEmpty())
    @template.empty(title = "None among the newest", content = @`<p>The search stopped after two seconds. It can go on with older jobs.</p>`)
  @elseif(context.problem() == null && filters.stream().allMatch(filter -> context.field(filter).isEmpty()))
    @template.empty(title = "No jobs", content = @`<p>Jobs show here from their enqueue until their history is pruned. A queue's page can send a test job.</p>`)
  @elseif(context.problem() == null)
    @template.empty(title = "No job matches", content = @`
      <p>An error type must be given in full, with its package. <a href="${context.url("/jobs")}">Clear the filters</a></p>
    `)
  @endif
  @if(!page.next().isEmpty())
    <a class="button" rel="next" href="${context.url("/jobs", "queue", context.field("queue"), "state", context.field("state"),
        "tenant", context.field("tenant"), "errorType", context.field("errorType"), "header", context.field("header"), "cursor", page.next())}">Older jobs</a>
  @endif
`)
