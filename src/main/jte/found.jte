@param PageContext context
@param JobPages.Listing page
@template.layout(context = context, title = "Find", section = "Jobs", content = @`
  <h1>Jobs for “${context.field("q")}”</h1>
  @if(page.jobs().isEmpty())
    @template.empty(title = "Nothing found", content = @`
      <p>No job that is still kept has this id, unique key or debounce key, and no group with this key has work.</p>
    `)
  @else
    @template.jobTable(context, page.jobs(), false)
  @endif
`)
