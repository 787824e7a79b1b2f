package dev.rowcall.internal.http;

import dev.rowcall.internal.config.RowcallProperties;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.util.unit.DataSize;
import org.springframework.web.accept.ContentNegotiationManager;
import org.springframework.web.accept.FixedContentNegotiationStrategy;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/** The Spring MVC beans of a {@link PrivateServlet}. It responds with one media type, whatever a request asks for. */
final class PrivateMvcBeans {

    @Bean
    RequestMappingHandlerMapping routes(ObjectProvider<HandlerInterceptor> interceptors) {
        RequestMappingHandlerMapping routes = new RequestMappingHandlerMapping();
        routes.setInterceptors(interceptors.stream().toArray());
        return routes;
    }

    @Bean
    RequestMappingHandlerAdapter calls(HandlerMethodArgumentResolver arguments, HttpMessageConverter<?> converter) {
        RequestMappingHandlerAdapter calls = new RequestMappingHandlerAdapter();
        calls.setMessageConverters(List.of(converter));
        calls.setContentNegotiationManager(onlyTypeOf(converter));
        calls.setCustomArgumentResolvers(List.of(arguments));
        return calls;
    }

    @Bean
    ExceptionHandlerExceptionResolver errors(HttpMessageConverter<?> converter) {
        ExceptionHandlerExceptionResolver errors = new ExceptionHandlerExceptionResolver();
        errors.setMessageConverters(List.of(converter));
        errors.setContentNegotiationManager(onlyTypeOf(converter));
        return errors;
    }

    @Bean
    RowcallProperties.Http http(RowcallProperties properties) {
        return properties.http();
    }

    @Bean
    DataSize maxPayload(RowcallProperties properties) {
        return properties.maxPayload();
    }

    private static ContentNegotiationManager onlyTypeOf(HttpMessageConverter<?> converter) {
        return new ContentNegotiationManager(new FixedContentNegotiationStrategy(
                converter.getSupportedMediaTypes().get(0)));
    }
}
