@import java.time.Instant
@param PageContext context
@param Instant time
<time datetime="${time.toString()}" title="${Formats.absolute(time)}">${Formats.relative(time, context.now())}</time>
