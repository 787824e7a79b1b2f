@param PageContext context
@param Confirmation page
@template.layout(context = context, title = page.question(), content = @`
  <div class="card dialog">
    <h1>${page.question()}</h1>
    <ul>
      @for(String fact : page.facts())
        <li>${fact}</li>
      @endfor
    </ul>
    @template.form(context = context, action = context.request().getPathInfo(), content = @`
      @for(String name : Confirmation.fieldsToResend(context))
        @for(String value : context.fields(name))
          <input type="hidden" name="${name}" value="${value}">
        @endfor
      @endfor
      <input type="hidden" name="confirmed" value="${context.now().toString()}">
      <div class="buttons">
        <button class="danger">${page.button()}</button>
        <a id="go-back" class="button" href="${context.url(context.returnPath())}">Go back</a>
      </div>
    `)
  </div>
`)
