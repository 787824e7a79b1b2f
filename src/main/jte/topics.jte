@import java.util.List
@param PageContext visit
@param List<FleetPages.Topic> page
@template.layout(visit = visit, title = "Topics", section = "Topics", content = @`
  <h1>Topics</h1>
  @if(page.isEmpty())
    @template.empty(title = "No topics", content = @`
      <p>A message on a topic becomes one job on each queue that subscribes. A queue does so with its setting <code>topics</code>:</p>
      <pre>rowcall.queues.receipts.topics: orders</pre>
    `)
  @else
    <div class="card table">
      <table>
        <thead><tr><th>Topic</th><th>Subscribers</th><th>Status events from</th></tr></thead>
        <tbody>
          @for(FleetPages.Topic topic : page)
            <tr>
              <th scope="row"><a href="${visit.url("/jobs", "header", "rowcall-topic:" + topic.name())}">${topic.name()}</a></th>
              <td class="list" data-label="subscribers">
                @for(String queue : topic.subscribers())
                  @template.queueLink(visit, queue)
                @else
                  <span class="tag ${topic.heard() ? "" : "warning"}">${topic.heard() ? "queues that you may not see" : "none, so its messages are dropped"}</span>
                @endfor
              </td>
              <td class="list" data-label="events from">
                @for(var announcer : topic.announcers().entrySet())
                  <span>@template.queueLink(visit, announcer.getKey()) <span class="hint">when ${announcer.getValue()}</span></span>
                @else
                  <span class="hint">none</span>
                @endfor
              </td>
            </tr>
          @endfor
        </tbody>
      </table>
    </div>
  @endif
`)
