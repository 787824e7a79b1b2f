@param PageContext context
@param SignInPages.Form page
@template.layout(context = context, title = "Sign in", content = @`
  <div class="card dialog">
    <h1>Sign in</h1>
    @if(!page.problem().isEmpty())
      <p class="banner problem" role="alert">${page.problem()}</p>
    @endif
    @if(page.acceptsKeys())
      @template.form(context = context, action = "/sign-in", content = @`
        <label for="secret">The secret of an API key</label>
        <input type="password" id="secret" name="secret" autocomplete="current-password" required autofocus>
        <p class="hint">Keys are set under <code>rowcall.http.keys</code>. This one needs the scope <code>read</code>.</p>
        <button class="primary">Sign in</button>
      `)
    @endif
    @if(page.acceptsUsers())
      <p>You get in without a key when you are signed in to this application and have the role in <code>rowcall.http.roles.read</code>.</p>
    @elseif(!page.acceptsKeys())
      <p>Nobody can open the console until <code>rowcall.http.roles.read</code> or a key is set.</p>
    @endif
  </div>
`)
