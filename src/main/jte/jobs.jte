@import dev.rowcall.JobState
@param PageContext context
@param SearchPages.ListPage page

!{SearchPages.Listing listing = page.listing();}
!{JobFilter filter = listing.filter();}
@template.layout(context = context, title = "Jobs", section = "Jobs", content = @`
  <h1>Jobs</h1>
  <form class="filters" action="${context.url("/jobs")}">
    <label>Queue
      <select name="queue">
        <option value="">All</option>
        @for(String queue : page.queues())
          <option selected="${queue.equals(filter.get("queue"))}">${queue}</option>
        @endfor
      </select>
    </label>
    <label>State
      <select name="state" disabled="${filter.has("cause")}">
        <option value="">All</option>
        @for(JobState state : JobState.values())
          <option selected="${filter.isOnlyFailed() ? state == JobState.FAILED : Formats.name(state).equalsIgnoreCase(filter.get("state"))}">${Formats.name(state)}</option>
        @endfor
      </select>
    </label>
    <label>Contains @template.input(context = context, name = "text", value = filter.get("text"), placeholder = "a value, such as 4711")</label>
    <label>Last error @template.input(context = context, name = "error", value = filter.get("error"), placeholder = "type or message")</label>
    <label>Tenant @template.input(context = context, name = "tenant", value = filter.get("tenant"))</label>
    <label>Header @template.input(context = context, name = "header", value = filter.get("header"), placeholder = "name:value")</label>
    @if(filter.has("cause"))<input type="hidden" name="cause" value="${filter.get("cause")}">@endif
    @if(filter.has("workflow"))<input type="hidden" name="workflow" value="${filter.get("workflow")}">@endif
    <button>Filter</button>
  </form>
  @if(filter.has("cause"))
    <div class="banner heading">
      <span>Only the failures with the cause <b>${page.cause().orElse("that you chose")}</b></span>
      <a class="button" href="${context.url(filter.with("cause", "").with("state", "failed").path())}">Show all causes</a>
    </div>
  @endif
  @if(filter.has("workflow"))
    <div class="banner heading">
      <span>Only the workflow of job #${filter.get("workflow")}</span>
      <a class="button" href="${context.url(filter.with("workflow", "").path())}">Show other jobs too</a>
    </div>
  @endif
  @if(!listing.jobs().isEmpty() && context.isAdmin())
    @template.form(context = context, action = "/jobs/retry", content = @`
      <div class="buttons toolbar">
        <label class="check scripted"><input type="checkbox" id="all"> Select all</label>
        <button data-needs-selection>Retry selected</button>
        <button data-needs-selection formaction="${context.url("/jobs/cancel")}">Cancel selected…</button>
        @if(filter.isOnlyFailed())
          <span class="gap"></span>
          <button formaction="${context.url(filter.path("/failures/retry"))}">Retry all that match…</button>
          <button formaction="${context.url(filter.path("/failures/cancel"))}">Cancel all that match…</button>
        @endif
      </div>
      @template.jobTable(context, listing.jobs(), filter, true)
    `)
  @elseif(!listing.jobs().isEmpty())
    @template.jobTable(context, listing.jobs(), filter, false)
  @elseif(!listing.links().next().isEmpty())
    @template.empty(title = "Nothing found so far", content = @`<p>The search stopped after two seconds.</p>`)
  @elseif(!listing.links().previous().isEmpty() && context.problems().isEmpty())
    @template.empty(title = filter.fields().isEmpty() ? "No older jobs" : "No older job matches", content = @`<p>All jobs that are kept have been searched.</p>`)
  @elseif(filter.fields().isEmpty())
    @template.empty(title = "No jobs", content = @`<p>Jobs show here from their enqueue until their history is pruned. A queue's page can send a test job.</p>`)
  @elseif(context.problems().isEmpty())
    @template.empty(title = "No job matches", content = @`
      @if(filter.has("text"))<p>“Contains” matches whole words only.</p>@endif
      @if(filter.has("tenant") || filter.has("header"))<p>${filter.has("tenant") ? "A tenant" : "A header"} must be given exactly.</p>@endif
      <a class="button" href="${context.url("/jobs")}">Clear the filters</a>
    `)
  @endif
  @if(!listing.reach().isEmpty())<p id="reach" class="hint">${listing.reach()}</p>@endif
  @template.pager(context, listing.links(), "Newer jobs", listing.reach().isEmpty() ? "Older jobs" : "Search older jobs")
`)
