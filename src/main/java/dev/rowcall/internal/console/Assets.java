package dev.rowcall.internal.console;

import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.http.RequiresScope;
import java.io.IOException;
import java.util.Set;
import org.springframework.core.io.ClassPathResource;
import org.springframework.http.CacheControl;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaTypeFactory;
import org.springframework.http.ResponseEntity;
import org.springframework.util.DigestUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Serves the console's styles, scripts and icon from the jar. */
@RestController
final class Assets {
    private static final Set<String> NAMES =
            Set.of("console.css", "console.js", "refresh.js", "icon.svg", "uPlot.iife.min.js", "uPlot.min.css");

    @GetMapping("/assets/{name}")
    @RequiresScope({})
    ResponseEntity<byte[]> asset(@PathVariable String name) throws IOException {
        if (!NAMES.contains(name)) {
            throw new ApiException(HttpStatus.NOT_FOUND, "There is no such file.");
        }
        byte[] content = new ClassPathResource(
                        (name.startsWith("uPlot") ? "assets/uplot/" : "assets/") + name, Assets.class)
                .getContentAsByteArray();
        return PageRenderer.withSecurityHeaders(HttpStatus.OK)
                .contentType(MediaTypeFactory.getMediaType(name).orElseThrow())
                .cacheControl(CacheControl.noCache())
                .eTag(DigestUtils.md5DigestAsHex(content))
                .body(content);
    }
}
