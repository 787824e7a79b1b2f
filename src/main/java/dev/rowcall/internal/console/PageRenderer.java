package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.model.FormAnswer;
import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import jakarta.servlet.http.Cookie;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import org.springframework.http.CacheControl;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseCookie;
import org.springframework.http.ResponseEntity;
import org.springframework.web.util.UriUtils;
import org.springframework.web.util.WebUtils;

/** Renders pages, and redirects the browser after a form. */
final class PageRenderer {
    private static final String NOTICE_COOKIE = "rowcall_notice";

    /** A browser drops a cookie of more than 4 KB. */
    private static final int MAX_NOTICE = 600;

    private static final TemplateEngine TEMPLATES = TemplateEngine.createPrecompiled(
            null, ContentType.Html, PageRenderer.class.getClassLoader(), PageRenderer.class.getPackageName());

    private static final String CONTENT_SECURITY_POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
                    + " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

    private PageRenderer() {}

    static ResponseEntity<byte[]> page(PageContext context, String template, Object page) {
        return page(context.problems().isEmpty() ? HttpStatus.OK : HttpStatus.BAD_REQUEST, context, template, page);
    }

    static ResponseEntity<byte[]> page(HttpStatusCode status, PageContext context, String template, Object page) {
        StringOutput html = new StringOutput();
        TEMPLATES.render(template + ".jte", Map.<String, Object>of("context", context, "page", page), html);
        ResponseEntity.BodyBuilder response = withSecurityHeaders(status)
                .contentType(new MediaType(MediaType.TEXT_HTML, StandardCharsets.UTF_8))
                .cacheControl(CacheControl.noStore());
        if (!notice(context).isEmpty()) {
            response.header(HttpHeaders.SET_COOKIE, cookie(context, NOTICE_COOKIE, "", Duration.ZERO));
        }
        return response.body(html.toString().getBytes(StandardCharsets.UTF_8));
    }

    static ResponseEntity.BodyBuilder withSecurityHeaders(HttpStatusCode status) {
        return ResponseEntity.status(status)
                .header("Content-Security-Policy", CONTENT_SECURITY_POLICY)
                .header("X-Content-Type-Options", "nosniff")
                // Under no-referrer, a browser would hide the origin of the console's own forms.
                .header("Referrer-Policy", "same-origin");
    }

    /** Redirects to the page that held the form, which shows the notice. */
    static ResponseEntity<byte[]> redirect(PageContext context, String notice) {
        return redirect(context, new FormAnswer(context.returnPath(), notice));
    }

    static ResponseEntity<byte[]> redirect(PageContext context, FormAnswer answer) {
        return seeOther(context, answer.path())
                .header(
                        HttpHeaders.SET_COOKIE,
                        cookie(
                                context,
                                NOTICE_COOKIE,
                                UriUtils.encode(Formats.truncate(answer.notice(), MAX_NOTICE), StandardCharsets.UTF_8),
                                Duration.ofSeconds(30)))
                .build();
    }

    static ResponseEntity.BodyBuilder seeOther(PageContext context, String path) {
        return withSecurityHeaders(HttpStatus.SEE_OTHER).header(HttpHeaders.LOCATION, context.url(path));
    }

    /** Returns the notice that the last action left in a cookie, or empty. */
    static String notice(PageContext context) {
        Cookie cookie = WebUtils.getCookie(context.request(), NOTICE_COOKIE);
        return cookie == null || !PageContext.isValidlyEncoded(cookie.getValue())
                ? ""
                : UriUtils.decode(cookie.getValue(), StandardCharsets.UTF_8);
    }

    static String cookie(PageContext context, String name, String value, Duration maxAge) {
        // Behind a proxy that terminates TLS, only the Origin header shows that the browser uses HTTPS.
        String origin = requireNonNullElse(context.request().getHeader(HttpHeaders.ORIGIN), "");
        return ResponseCookie.from(name, value)
                .path(context.root())
                .maxAge(maxAge)
                .httpOnly(true)
                .sameSite("Lax")
                .secure(context.request().isSecure() || origin.startsWith("https:"))
                .build()
                .toString();
    }
}
