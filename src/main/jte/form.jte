@import gg.jte.Content
@param PageContext context
@param String action
@param Content content
<form method="post" action="${context.root() + action}" accept-charset="utf-8">
  <input type="hidden" name="back" value="${context.returnPath()}">
  <input type="hidden" name="once" value="${context.token()}">
  @for(var field : context.applicationFields().entrySet())
    <input type="hidden" name="${field.getKey()}" value="${field.getValue()}">
  @endfor
  ${content}
</form>
