@param PageContext visit
@param String queue
<a href="${visit.url("/queues/" + queue)}">${queue}</a>
