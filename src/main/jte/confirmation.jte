@param PageContext visit
@param Confirmation page
@template.layout(visit = visit, title = page.question(), content = @`
  <div class="card dialog">
    <h1>${page.question()}</h1>
    <ul>
      @for(String fact : page.facts())
        <li>${fact}</li>
      @endfor
    </ul>
    @template.form(visit = visit, action = visit.request().getPathInfo(), content = @`
      @for(String name : Confirmation.carried(visit))
        @for(String value : visit.fields(name))
          <input type="hidden" name="${name}" value="${value}">
        @endfor
      @endfor
      <input type="hidden" name="confirmed" value="${visit.now().toString()}">
      <div class="buttons">
        <button class="danger">${page.button()}</button>
        <a id="go-back" class="button" href="${visit.url(visit.back())}">Go back</a>
      </div>
    `)
  </div>
`)
