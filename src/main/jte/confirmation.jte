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
      @for(var field : page.fields().entrySet())
        @for(String value : field.getValue())
          <input type="hidden" name="${field.getKey()}" value="${value}">
        @endfor
      @endfor
      <input type="hidden" name="impact" value="${page.impact().text()}">
      <div class="buttons">
        <button class="danger">${page.button()}</button>
        <a class="button" href="${context.goBackUrl(page.typed())}">Go back</a>
      </div>
    `)
  </div>
`)
