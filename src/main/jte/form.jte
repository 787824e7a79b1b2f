@import gg.jte.Content
@param PageContext visit
@param String action
@param Content content
<form method="post" action="${visit.root() + action}" accept-charset="utf-8">
  <input type="hidden" name="back" value="${visit.back()}">
  @for(var field : visit.hostFields().entrySet())
    <input type="hidden" name="${field.getKey()}" value="${field.getValue()}">
  @endfor
  ${content}
</form>
