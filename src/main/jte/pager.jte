@param PageContext context
@param PageLinks links
@param String previous
@param String next

@if(!links.previous().isEmpty() || !links.next().isEmpty())
  <div class="buttons">
    @if(!links.previous().isEmpty())<a class="button" rel="prev" href="${context.url(links.previous())}">${previous}</a>@endif
    @if(!links.next().isEmpty())<a class="button" rel="next" href="${context.url(links.next())}">${next}</a>@endif
  </div>
@endif
