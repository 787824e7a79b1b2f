@import gg.jte.Content
@param String title
@param Content content
<div class="card empty">
  <h2>${title}</h2>
  ${content}
</div>
