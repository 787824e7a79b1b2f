@import java.util.List
@param PageContext context
@param List<FleetPages.Topic> page
@template.layout(context = context, title = "Topics", section = "Topics", content = @`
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
              <th scope="row"><a href="${context.url("/jobs", "header", "rowcall-topic:" + topic.name())}">${topic.name()}</a></th>
              <td class="list" data-label="subscribers">
                @for(String queue : topic.subscribers())
                  @template.queueLink(context, queue)
                @else
                  <span class="tag ${topic.hasSubscribers() ? "" : "warning"}">${topic.hasSubscribers() ? "queues that you may not see" : "none, so its messages are dropped"}</span>
                @endfor
              </td>
              <td class="list" data-label="events from">
                @for(var source : topic.eventSources().entrySet())
                  <span>@template.queueLink(context, source.getKey()) <span class="hint">when ${source.getValue()}</span></span>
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
