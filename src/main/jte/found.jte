@param PageContext visit
@param JobPages.Listing page
@template.layout(visit = visit, title = "Find", section = "Jobs", content = @`
  <h1>Jobs for “${visit.field("q")}”</h1>
  @if(page.jobs().isEmpty())
    @template.empty(title = "Nothing found", content = @`
      <p>No job that is still kept has this id, unique key or debounce key, and no group with this key has work.</p>
    `)
  @else
    @template.jobTable(visit, page.jobs(), false)
  @endif
`)
