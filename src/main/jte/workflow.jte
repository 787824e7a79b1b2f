@import dev.rowcall.internal.http.TextValues
@param PageContext context
@param Workflow workflow
@param long id

@if(workflow.boxes().size() > 1)
  !{JobFilter jobs = JobFilter.NONE.with("workflow", Long.toString(id));}
  !{String list = context.listPath().orElse("");}
  <section id="workflow" class="card padded">
    <div class="heading">
      <h2>Workflow</h2>
      <div class="buttons">
        @for(var count : workflow.counts().entrySet())
          <a class="button" href="${context.url(jobs.with("state", Formats.name(count.getKey())).path())}">
            <span class="state ${Formats.name(count.getKey())}">${Formats.number(count.getValue())} ${Formats.name(count.getKey())}</span></a>
        @endfor
      </div>
    </div>
    <div class="workflow">
      <svg width="${workflow.width()}" height="${workflow.height()}" role="group" aria-label="Each job runs after those to its left">
        @for(Workflow.Link link : workflow.links())
          <path d="${link.path()}" class="${link.isGap() ? "gap-link" : null}"></path>
        @endfor
        @for(Workflow.Box box : workflow.boxes())
          !{String queue = box.queue();}
          <a class="${box.state()}" href="${queue == null ? null : context.url("/jobs/" + box.id(), "list", list)}"
             aria-current="${box.id() == id ? "page" : null}">
            <rect x="${box.x()}" y="${box.y()}" width="${Workflow.BOX_WIDTH}" height="${Workflow.BOX_HEIGHT}" rx="8"></rect>
            <text x="${box.x() + 12}" y="${box.y() + 19}">${queue != null ? Formats.truncate(queue, 20) : box.state().equals("gone") ? "No longer kept" : "Another queue"}</text>
            <text class="status" x="${box.x() + 12}" y="${box.y() + 36}">#${box.id()} ${queue == null ? "" : box.state()}</text>
          </a>
        @endfor
      </svg>
    </div>
    @if(workflow.hasMore())
      <p class="hint">
        The drawing shows ${TextValues.plural(workflow.boxes().size(), "job")}: failed ones first, and then the nearest. The numbers above lead to the rest.
        @if(workflow.isPartial())The workflow is so large that they cover only the part around this job.@endif
        @if(workflow.links().stream().anyMatch(Workflow.Link::isGap))A dotted line stands for jobs that are left out.@endif
      </p>
    @endif
  </section>
@endif
