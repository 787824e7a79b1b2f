@import java.util.List
@param PageContext context
@param List<Diagnosis> diagnoses
@param boolean namesQueues

@for(Diagnosis diagnosis : diagnoses)
  <div class="diagnosis ${Formats.name(diagnosis.level())}">
    <div>
      <h2>
        @if(diagnosis.level() != Diagnosis.Level.NOTE)<span class="unseen">${Formats.name(diagnosis.level())}:</span>@endif
        @if(namesQueues && !diagnosis.queue().isEmpty())@template.queueLink(context, diagnosis.queue())@endif
        ${diagnosis.finding()}
      </h2>
      <p>${diagnosis.remedy()}</p>
    </div>
    <div class="buttons">
      @for(Diagnosis.Button button : diagnosis.buttons())
        @if(button.kind() == Diagnosis.Kind.LINK || (button.kind() == Diagnosis.Kind.ADMIN_LINK && context.isAdmin()))
          <a class="button" href="${context.url(button.path())}">${button.label()}</a>
        @elseif(context.isAdmin())
          @template.form(context = context, action = button.path(),
            content = @`<button class="${button.kind() == Diagnosis.Kind.ADMIN_ACTION ? "primary" : null}">${button.label()}</button>`)
        @endif
      @endfor
    </div>
  </div>
@endfor
