@import dev.rowcall.JobState
@import dev.rowcall.internal.http.SettingsText
@import dev.rowcall.internal.config.ApiKey
@param PageContext context
@param QueuePages.QueuePage page
!{QueueHealth queue = page.queue();}
@template.layout(context = context, title = queue.name(), section = "Overview", content = @`
  <div id="heading" class="heading" data-live>
    <h1>${queue.name()} @template.queueStatus(queue)</h1>
    <div class="buttons">
      <a class="button" href="${context.url("/jobs", "queue", queue.name())}">See its jobs</a>
      @if(context.isAdmin())
        @template.form(context = context, action = queue.path() + (queue.paused() ? "/resume" : "/pause"),
          content = @`<button>${queue.paused() ? "Resume" : "Pause"}</button>`)
      @endif
    </div>
  </div>
  @template.board(context = context, board = page.board(), queue = queue.name())
  <section id="settings" class="card padded">
    <h2>Settings</h2>
    @if(context.isAdmin())
      <p class="hint">What you type overrides the configuration for all replicas, through restarts. Empty a field to go back to the configured value.
        A duration needs a unit, as in 30s, 5m, 12h or 7d.</p>
      @template.form(context = context, action = queue.path() + "/settings", content = @`
        <div class="fields">
          @for(SettingsText.Line setting : page.settings())
            <div>
              <label for="${setting.name()}">${setting.name()} @if(!page.override(setting).isEmpty())<span class="tag">overridden</span>@endif</label>
              @template.input(context = context, name = setting.name(), value = context.inputValue(setting.name(), page.override(setting)),
                placeholder = page.override(setting).isEmpty() ? setting.value() : "as configured")
              <input type="hidden" name="was.${setting.name()}" value="${context.inputValue("was." + setting.name(), page.override(setting))}">
              <p id="${setting.name()}-about" class="hint">${setting.about()}</p>
            </div>
          @endfor
        </div>
        <button class="primary">Save settings</button>
      `)
    @else
      <dl class="fields">
        @for(SettingsText.Line setting : page.settings())
          <div>
            <dt>${setting.name()} @if(!page.override(setting).isEmpty())<span class="tag">overridden</span>@endif</dt>
            <dd>${setting.value()}</dd>
          </div>
        @endfor
      </dl>
    @endif
  </section>
  <div class="columns">
    @if(context.hasScope(ApiKey.Scope.PRODUCE))
      <section class="card padded">
        <h2>Send a test job</h2>
        @template.form(context = context, action = queue.path() + "/jobs", content = @`
          <label for="payload">Payload, as JSON</label>
          <textarea id="payload" name="payload" rows="4" spellcheck="false" required aria-describedby="payload-problem" autofocus="${context.hasFirstProblem("payload")}"
                    aria-invalid="${context.problems().containsKey("payload") ? "true" : null}">${context.inputValue("payload", "{}")}</textarea>
          @template.problem(context, "payload")
          <p class="hint">It is a real job, and its handler will run.</p>
          <button>Send</button>
        `)
      </section>
    @endif
    @if(context.isAdmin())
      <section class="card padded">
        <h2>Purge</h2>
        @template.form(context = context, action = queue.path() + "/purge", content = @`
          <fieldset aria-describedby="state-problem">
            <legend>Delete the jobs that are</legend>
            @for(JobState state : JobState.values())
              !{boolean isTicked = context.typed("state").contains(Formats.name(state));}
              <label class="check"><input type="checkbox" name="state" value="${Formats.name(state)}" checked="${isTicked}"
                                          autofocus="${isTicked || context.hasFirstProblem("state")}"> ${Formats.name(state)}</label>
            @endfor
          </fieldset>
          @template.problem(context, "state")
          <p class="hint">You will see how many before any is deleted.</p>
          <button>Purge…</button>
        `)
      </section>
    @endif
  </div>
`)
