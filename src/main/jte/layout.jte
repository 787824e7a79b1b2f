@import dev.rowcall.internal.http.Caller
@import dev.rowcall.internal.config.ApiKey
@import gg.jte.Content
@import java.util.List
@param PageContext context
@param String title
@param String section = ""
@param Content content
<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · Rowcall</title>
  <link rel="icon" href="${context.url("/assets/icon.svg")}">
  <link rel="stylesheet" href="${context.url("/assets/uPlot.min.css")}">
  <link rel="stylesheet" href="${context.url("/assets/console.css")}">
  <script defer src="${context.url("/assets/uPlot.iife.min.js")}"></script>
  <script type="module" src="${context.url("/assets/console.js")}"></script>
  <script type="module" src="${context.url("/assets/refresh.js")}"></script>
</head>
<body data-sent-from="${context.isPost() ? context.url(context.returnPath()) : null}">
<a class="skip" href="#main">Skip to content</a>
<header class="top">
  <a class="brand" href="${context.url("/")}"><img src="${context.url("/assets/icon.svg")}" alt="" width="22" height="22">Rowcall</a>
  @if(context.hasScope(ApiKey.Scope.READ))
    <nav aria-label="Sections">
      @for(String name : List.of("Overview", "Jobs", "Failures", "Workers", "Schedules", "Topics"))
        <a href="${context.url(name.equals("Overview") ? "/" : "/" + name.toLowerCase(java.util.Locale.ROOT))}"
           aria-current="${name.equals(section) ? "page" : null}">${name}</a>
      @endfor
    </nav>
    <form role="search" action="${context.url("/find")}">
      <input type="search" id="find" name="q" value="${context.field("q")}" placeholder="Find a job by id, key or value" aria-keyshortcuts="/" aria-label="Find a job by its id, a key or a value" maxlength="255">
    </form>
  @endif
  @if(context.isAuthenticated() && context.caller().kind() != Caller.Kind.ANYONE)
    <div class="who">
      <span>${context.caller().name()}</span>
      @if(context.caller().kind() == Caller.Kind.KEY)
        @template.form(context = context, action = "/sign-out", content = @`<button class="quiet">Sign out</button>`)
      @endif
    </div>
  @endif
</header>
<main id="main">
  @if(!PageRenderer.notice(context).isEmpty())
    <p class="banner notice" role="status">${PageRenderer.notice(context)}</p>
  @endif
  @if(!context.problems().isEmpty())
    <div class="banner problem" role="alert">
      @for(String problem : context.problems().values())<p>${problem}</p>@endfor
    </div>
  @endif
  ${content}
</main>
<div class="refresh" role="status">
  <p id="stale" class="banner warning" hidden>This page could not be refreshed, so it is out of date. It keeps trying.</p>
  <p id="held" class="banner" hidden>Part of this page is not refreshed while you type or have text selected.</p>
  <p id="steadied" class="banner" hidden>This page has changed. Move the pointer away to see how.</p>
</div>
</body>
</html>
