@import dev.rowcall.internal.model.WorkerLoad
@import dev.rowcall.internal.model.WorkerInfo
@import java.util.List
@param PageContext context
@param List<FleetPages.Worker> page
@template.layout(context = context, title = "Workers", section = "Workers", content = @`
  <div class="heading">
    <h1>Workers</h1>
    <p class="hint">Every process that runs handlers, ticks schedules or serves HTTP</p>
  </div>
  <div id="workers" data-live>
    @if(page.isEmpty())
      @template.empty(title = "No workers", content = @`<p>Start an application that has a <code>JobHandler</code> bean on this database, and it shows here within seconds.</p>`)
    @else
      <div class="card table">
        <table>
          <thead><tr><th>Process and host</th><th>Queues</th><th>Running jobs</th><th>Notifications</th><th>Started</th><th>Last heartbeat</th></tr></thead>
          <tbody>
            @for(FleetPages.Worker worker : page)
              !{WorkerInfo info = worker.info();}
              <tr>
                <th scope="row">${info.id().name()} @if(!info.alive())<span class="tag problem">silent</span>@endif</th>
                <td class="list">
                  @for(String queue : worker.handles())
                    @template.queueLink(context, queue)
                  @endfor
                  @for(String queue : worker.consumed())
                    <span>@template.queueLink(context, queue) <span class="tag">over HTTP</span></span>
                  @endfor
                  @if(worker.handles().isEmpty() && worker.consumed().isEmpty())<span class="hint">none</span>@endif
                </td>
                <td data-label="running">
                  @for(WorkerLoad load : worker.loads())
                    <div>
                      ${Formats.number(load.count())} on ${load.queue()}:
                      @for(long id : load.ids())
                        <a href="${context.url("/jobs/" + id)}">#${id}</a>
                      @endfor
                      ${load.count() > load.ids().size() ? "…" : ""}
                    </div>
                  @else
                    <span class="hint">none</span>
                  @endfor
                </td>
                <td class="${Boolean.FALSE.equals(info.receivesNotifications()) ? "bad" : null}" data-label="notifications">${info.receivesNotifications() == null ? "off" : info.receivesNotifications() ? "arriving" : "not arriving"}</td>
                <td class="nowrap" data-label="started">@template.time(context, info.startedAt())</td>
                <td class="nowrap" data-label="heartbeat">@template.time(context, info.heartbeatAt())</td>
              </tr>
            @endfor
          </tbody>
        </table>
      </div>
    @endif
  </div>
`)
