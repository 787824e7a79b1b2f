@param PageContext context
@param String queue
<a href="${context.url("/queues/" + queue)}">${queue}</a>
