@param PageContext context
@param QueueHealth queue
@param String state
@param long count
<td class="number" data-label="${state}">
  @if(count == 0)
    <span class="hint">0</span>
  @else
    <a class="${state.equals("failed") ? "bad" : null}" href="${context.url("/jobs", "queue", queue.name(), "state", state)}">${Formats.depth(count)}</a>
  @endif
</td>
