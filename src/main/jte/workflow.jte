@param PageContext context
@param Workflow workflow
@param long id
@if(workflow.boxes().size() > 1)
  <section class="card padded">
    <h2>Workflow</h2>
    <div class="workflow">
      <svg width="${workflow.width()}" height="${workflow.height()}" role="group" aria-label="Each job runs after those to its left">
        @for(String link : workflow.links())
          <path d="${link}"></path>
        @endfor
        @for(Workflow.Box box : workflow.boxes())
          !{String queue = box.job().queue();}
          <a class="${box.state()}" href="${queue == null ? null : context.url("/jobs/" + box.job().id())}" aria-current="${box.job().id() == id ? "page" : null}">
            <rect x="${box.x()}" y="${box.y()}" width="${Workflow.BOX_WIDTH}" height="${Workflow.BOX_HEIGHT}" rx="8"></rect>
            <text x="${box.x() + 12}" y="${box.y() + 19}">${queue != null ? Formats.truncate(queue, 20) : box.state().equals("gone") ? "No longer kept" : "Another queue"}</text>
            <text class="status" x="${box.x() + 12}" y="${box.y() + 36}">#${box.job().id()} ${queue == null ? "" : box.state()}</text>
          </a>
        @endfor
      </svg>
    </div>
    @if(workflow.partial())
      <p class="hint">The workflow is larger than this. Open a job at the edge to see more.</p>
    @endif
  </section>
@endif
