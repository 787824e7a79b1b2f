@import java.time.Instant
@param PageContext context
@param Instant time
@param String zone

<time datetime="${time.toString()}">${Formats.inZone(time, zone)}</time>
<span class="line hint">${Formats.relative(time, context.now())}</span>
