@param PageContext context
@param String name
@param String value
@param String placeholder = ""
@param String label = null
@param boolean required = false

<input id="${name}" name="${name}" value="${value}" placeholder="${placeholder}" aria-label="${label}" required="${required}" autocomplete="off"
       aria-describedby="${name}-problem ${name}-about" aria-invalid="${context.problems().containsKey(name) ? "true" : null}"
       autofocus="${context.hasFirstProblem(name) || context.hasGoneBackTo(name)}">
@template.problem(context, name)
