@param QueueHealth queue
@if(queue.paused())
  <span class="tag warning">paused</span>
@elseif(!queue.served())
  <span class="tag">not served</span>
@elseif(queue.limit() != null)
  <span class="tag warning">at its limit</span>
@endif
