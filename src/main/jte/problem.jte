@param PageContext context
@param String name

@if(context.problems().containsKey(name))
  <span id="${name}-problem" class="bad field-problem">${context.problems().get(name)}</span>
@endif
