@import java.time.Instant
@param PageContext visit
@param Instant time
<time datetime="${time.toString()}" title="${Formats.absolute(time)}">${Formats.relative(time, visit.now())}</time>
