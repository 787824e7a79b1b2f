package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNullElse;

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

/** Renders pages, and sends the browser on after a form. */
final class PageRenderer {
    private static final String NOTICE = "rowcall_notice";

    private static final TemplateEngine TEMPLATES = TemplateEngine.createPrecompiled(
            null, ContentType.Html, PageRenderer.class.getClassLoader(), PageRenderer.class.getPackageName());

    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
            + " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

    private PageRenderer() {}

    static ResponseEntity<byte[]> page(PageContext visit, String template, Object page) {
        return page(visit.problem() == null ? HttpStatus.OK : HttpStatus.BAD_REQUEST, visit, template, page);
    }

    static ResponseEntity<byte[]> page(HttpStatusCode status, PageContext visit, String template, Object page) {
        StringOutput html = new StringOutput();
        TEMPLATES.render(template + ".jte", Map.<String, Object>of("visit", visit, "page", page), html);
        ResponseEntity.BodyBuilder answer = guarded(status)
                .contentType(new MediaType(MediaType.TEXT_HTML, StandardCharsets.UTF_8))
                .cacheControl(CacheControl.noStore());
        if (!notice(visit).isEmpty()) {
            answer.header(HttpHeaders.SET_COOKIE, cookie(visit, NOTICE, "", Duration.ZERO));
        }
        return answer.body(html.toString().getBytes(StandardCharsets.UTF_8));
    }

    static ResponseEntity.BodyBuilder guarded(HttpStatusCode status) {
        return ResponseEntity.status(status)
                .header("Content-Security-Policy", POLICY)
                .header("X-Content-Type-Options", "nosniff")
                // Not no-referrer, under which a browser would hide the origin of our own forms.
                .header("Referrer-Policy", "same-origin");
    }

    /** Back to the page of the form, which will show the notice. */
    static ResponseEntity<byte[]> done(PageContext visit, String notice) {
        return done(visit, visit.back(), notice);
    }

    static ResponseEntity<byte[]> done(PageContext visit, String path, String notice) {
        return seeOther(visit, path)
                .header(
                        HttpHeaders.SET_COOKIE,
                        cookie(visit, NOTICE, UriUtils.encode(notice, StandardCharsets.UTF_8), Duration.ofSeconds(30)))
                .build();
    }

    static ResponseEntity.BodyBuilder seeOther(PageContext visit, String path) {
        return guarded(HttpStatus.SEE_OTHER).header(HttpHeaders.LOCATION, visit.url(path));
    }

    /** What the last action has left to be said, or nothing. */
    static String notice(PageContext visit) {
        Cookie left = WebUtils.getCookie(visit.request(), NOTICE);
        return left == null || left.getValue().matches(".*%(?!\\p{XDigit}{2}).*")
                ? ""
                : UriUtils.decode(left.getValue(), StandardCharsets.UTF_8);
    }

    static String cookie(PageContext visit, String name, String value, Duration life) {
        // Behind a proxy that ends TLS, only the form's origin tells that the browser uses HTTPS.
        String origin = requireNonNullElse(visit.request().getHeader(HttpHeaders.ORIGIN), "");
        return ResponseCookie.from(name, value)
                .path(visit.root())
                .maxAge(life)
                .httpOnly(true)
                .sameSite("Lax")
                .secure(visit.request().isSecure() || origin.startsWith("https:"))
                .build()
                .toString();
    }
}
