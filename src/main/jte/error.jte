@param PageContext context
@param ErrorPages.ErrorPage page
@template.layout(context = context, title = page.title(), content = @`
  <div class="card dialog">
    <h1>${page.title()}</h1>
    <p role="alert">${page.detail()}</p>
    <a class="button" href="${context.url("/")}">Go to the overview</a>
  </div>
`)
