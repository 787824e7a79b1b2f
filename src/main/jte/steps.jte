@import dev.rowcall.StepInfo
@import dev.rowcall.internal.job.ShownStep
@import dev.rowcall.internal.job.StoredJob
@import java.util.List
@param PageContext context
@param StoredJob job
!{List<ShownStep> steps = job.shownSteps();}
@if(!steps.isEmpty())
  <section id="steps" class="card table">
    <table>
      <thead>
        <tr><th>Step</th><th>State</th><th>When</th><th>Result</th></tr>
      </thead>
      <tbody>
        @for(ShownStep step : steps)
          !{StepInfo info = step.info();}
          !{boolean isOpen = info.finishedAt().isEmpty();}
          <tr>
            <td>${info.name()}</td>
            <td class="nowrap">${Formats.stepState(info)}</td>
            <td class="hint nowrap">${isOpen ? "ends" : "ended"} @template.time(context, info.finishedAt().or(info::until).orElseThrow())</td>
            <td class="wide">
              @if(step.result() != null)
                <code class="line" title="${step.result()}">${step.result()}</code>
              @elseif(step.hasResult())
                <span class="hint">Too large to show</span>
              @elseif(isOpen && info.kind() == StepInfo.Kind.SIGNAL && JobForms.canCancel(job.state()) && context.isAdmin())
                @template.form(context = context, action = "/jobs/" + job.id() + "/signal", content = @`
                  <input type="hidden" name="name" value="${info.name()}">
                  <div class="inline-form">
                    <div>
                      @template.input(context = context, name = "value", value = context.inputValue("value", ""), placeholder = "Its value, as JSON",
                        label = "The value of the signal " + info.name(), required = true)
                    </div>
                    <button class="primary">Send the signal</button>
                  </div>
                `)
              @endif
            </td>
          </tr>
        @endfor
      </tbody>
    </table>
  </section>
  @if(steps.size() == 100)
    <p class="hint">Only the latest hundred steps are shown.</p>
  @endif
@endif
