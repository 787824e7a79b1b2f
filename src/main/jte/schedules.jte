@import dev.rowcall.internal.model.StoredSchedule
@param PageContext context
@param FleetPages.SchedulePage page
@template.layout(context = context, title = "Schedules", section = "Schedules", content = @`
  <h1>Schedules</h1>
  <div id="schedules" data-live>
    @if(page.schedules().isEmpty())
      @template.empty(title = "No schedules", content = @`
        <p>A schedule enqueues one job at each tick. Make one with the <code>Schedules</code> bean, with <code>PUT /v1/schedules/{name}</code>, or in your properties:</p>
        <pre>rowcall.schedules.nightly: {cron: "30 2 * * *", queue: reports}</pre>
      `)
    @else
      <div class="card table">
        <table>
          <thead>
            <tr><th>Schedule</th><th>Cron</th><th>Queue</th><th>Last tick</th><th>Next tick</th>@if(context.isAdmin())<th><span class="unseen">Actions</span></th>@endif</tr>
          </thead>
          <tbody>
            @for(StoredSchedule schedule : page.schedules())
              <tr>
                <th scope="row">
                  <a href="${context.url("/jobs", "queue", schedule.queue(), "header", "rowcall-schedule:" + schedule.name())}">${schedule.name()}</a>
                  <span class="tag">${schedule.configured() ? "from properties" : "at run time"}</span>
                  @if(schedule.tenant() != null)<span class="hint">for ${schedule.tenant()}</span>@endif
                </th>
                <td><code>${schedule.cron()}</code> <span class="hint">${schedule.zone()}</span></td>
                <td data-label="queue">@template.queueLink(context, schedule.queue())</td>
                <td data-label="last">@if(schedule.lastTick() == null)<span class="hint">none yet</span>@else @template.tick(context, schedule.lastTick(), schedule.zone())@endif</td>
                <td data-label="next">@if(schedule.paused())<span class="tag warning">paused</span>@else @template.tick(context, schedule.nextTick(), schedule.zone())@endif</td>
                @if(context.isAdmin())
                  <td class="number">
                    <div class="buttons">
                      @template.form(context = context, action = "/schedules/" + schedule.name() + "/run", content = @`<button>Run now</button>`)
                      @template.form(context = context, action = "/schedules/" + schedule.name() + (schedule.paused() ? "/resume" : "/pause"),
                          content = @`<button>${schedule.paused() ? "Resume" : "Pause"}</button>`)
                    </div>
                  </td>
                @endif
              </tr>
            @endfor
          </tbody>
        </table>
      </div>
    @endif
  </div>
  @template.pager(context, page.links(), "Previous schedules", "More schedules")
`)
