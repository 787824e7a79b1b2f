package dev.rowcall.internal.http;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpStatus;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.context.support.GenericWebApplicationContext;
import org.springframework.web.servlet.DispatcherServlet;

/** Dispatches to the given beans and to no others. */
final class ApiServlet extends DispatcherServlet {

    private static final long serialVersionUID = 1L;

    ApiServlet(List<Object> beans) {
        super(isolated(beans));
        setPublishContext(false);
        setPublishEvents(false);
    }

    /** The default logs a warning for each, which lets anyone fill the log. */
    @Override
    protected void noHandlerFound(HttpServletRequest request, HttpServletResponse response) {
        throw new Refusal(HttpStatus.NOT_FOUND, "There is no such route. Check the path against openapi.json.");
    }

    private static WebApplicationContext isolated(List<Object> beans) {
        GenericWebApplicationContext context = new GenericWebApplicationContext() {
            /** The servlet offers the host's context as the parent, and with it all of the host's routes and advice. */
            @Override
            public void setParent(@Nullable ApplicationContext parent) {}
        };
        beans.forEach(bean -> register(context, bean.getClass(), bean));
        return context;
    }

    private static <T> void register(GenericWebApplicationContext context, Class<T> type, Object bean) {
        context.registerBean(type, () -> type.cast(bean));
    }
}
