@param PageContext context
@param SearchPages.FoundPage page

!{SearchPages.Listing others = page.others();}
!{boolean isComplete = others.links().next().isEmpty();}
@template.layout(context = context, title = "Find", section = "Jobs", content = @`
  <h1>Jobs for “${context.field("q")}”</h1>
  @if(!page.named().isEmpty())
    <h2>With this id or key, or at the head of this group</h2>
    @template.jobTable(context, page.named(), JobFilter.NONE, false)
  @endif
  @if(!page.ofTenant().isEmpty())
    !{JobFilter tenant = JobFilter.NONE.with("tenant", context.field("q"));}
    <div class="heading">
      <h2>The newest jobs of this tenant</h2>
      <a class="button" href="${context.url(tenant.path())}">See all jobs of this tenant</a>
    </div>
    @template.jobTable(context, page.ofTenant(), tenant, false)
  @endif
  @if(!others.jobs().isEmpty())
    <h2>${others.filter().has("text") ? "With this in their payload, headers, tenant, group or key" : "Dead letters of this message"}</h2>
    @template.jobTable(context, others.jobs(), others.filter(), false)
  @elseif(page.named().isEmpty() && page.ofTenant().isEmpty())
    @template.empty(title = isComplete ? "Nothing found" : "Nothing found so far", content = @`
      <p>The search looks for an id, an SQS MessageId, and whole words in payloads, headers, tenants, groups and keys.</p>
    `)
  @endif
  <p id="reach" class="hint">${isComplete ? "All jobs that are kept have been searched." : others.reach()}</p>
  @template.pager(context, others.links(), "", "Search older jobs")
`)
