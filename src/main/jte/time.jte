@import java.time.Instant
@param Visit visit
@param Instant time
<time datetime="${time.toString()}" title="${Words.absolute(time)}">${Words.relative(time, visit.now())}</time>
