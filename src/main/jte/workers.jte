@import dev.rowcall.internal.model.WorkerLoad
@import dev.rowcall.internal.model.WorkerInfo
@import java.util.List
@param PageContext visit
@param List<FleetPages.Worker> page
@template.layout(visit = visit, title = "Workers", section = "Workers", content = @`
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
          <thead><tr><th>Process and host</th><th>Queues</th><th>Running jobs</th><th>Wake-ups</th><th>Started</th><th>Last heartbeat</th></tr></thead>
          <tbody>
            @for(FleetPages.Worker worker : page)
              !{WorkerInfo member = worker.member();}
              <tr>
                <th scope="row">${member.id().name()} @if(!member.alive())<span class="tag problem">silent</span>@endif</th>
                <td class="list">
                  @for(String queue : worker.handles())
                    @template.queueLink(visit, queue)
                  @endfor
                  @for(String queue : worker.consumed())
                    <span>@template.queueLink(visit, queue) <span class="tag">over HTTP</span></span>
                  @endfor
                  @if(worker.handles().isEmpty() && worker.consumed().isEmpty())<span class="hint">none</span>@endif
                </td>
                <td data-label="running">
                  @for(WorkerLoad holding : worker.held())
                    <div>
                      ${Formats.number(holding.count())} on ${holding.queue()}:
                      @for(long id : holding.ids())
                        <a href="${visit.url("/jobs/" + id)}">#${id}</a>
                      @endfor
                      ${holding.count() > holding.ids().size() ? "…" : ""}
                    </div>
                  @else
                    <span class="hint">none</span>
                  @endfor
                </td>
                <td class="${Boolean.FALSE.equals(member.receivesNotifications()) ? "bad" : null}" data-label="wake-ups">${member.receivesNotifications() == null ? "off" : member.receivesNotifications() ? "arriving" : "not arriving"}</td>
                <td class="nowrap" data-label="started">@template.time(visit, member.startedAt())</td>
                <td class="nowrap" data-label="heartbeat">@template.time(visit, member.heartbeatAt())</td>
              </tr>
            @endfor
          </tbody>
        </table>
      </div>
    @endif
  </div>
`)
