@param PageContext visit
@param ErrorPages.ErrorPage page
@template.layout(visit = visit, title = page.title(), content = @`
  <div class="card dialog">
    <h1>${page.title()}</h1>
    <p role="alert">${page.detail()}</p>
    <a class="button" href="${visit.url("/")}">Go to the overview</a>
  </div>
`)
