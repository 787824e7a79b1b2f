@import java.util.Optional
@param String name
@param Optional<String> value
@if(value.isPresent())
  <div><dt>${name}</dt><dd>${value.get()}</dd></div>
@endif
