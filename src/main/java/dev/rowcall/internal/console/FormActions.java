package dev.rowcall.internal.console;

import dev.rowcall.internal.http.Hashes;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.model.FormAnswer;
import dev.rowcall.internal.model.Moment;
import dev.rowcall.internal.queue.ActionPreviews;
import dev.rowcall.internal.runtime.SentForms;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import tools.jackson.databind.json.JsonMapper;

/** Runs the actions of forms: once however often a form is sent, with an audit line, and within what was confirmed. */
final class FormActions {

    private final SentForms sentForms;
    private final ActionPreviews previews;

    FormActions(SentForms sentForms, ActionPreviews previews) {
        this.sentForms = sentForms;
        this.previews = previews;
    }

    /** Runs an action that returns a notice, and shows that on the page that held the form. */
    ResponseEntity<byte[]> run(PageContext context, String description, Supplier<String> action) {
        return runAndGo(context, () -> audited(context, description, action));
    }

    /** Runs an action that writes its own audit line, and says where to go next. */
    ResponseEntity<byte[]> runAndGo(PageContext context, Supplier<FormAnswer> action) {
        return PageRenderer.redirect(
                context, once(context, () -> Optional.of(action.get())).orElseThrow());
    }

    /**
     * Asks first, and runs the action when the form comes back confirmed. If the action would by then touch more jobs than
     * the user has confirmed, it asks again.
     *
     * @param question counts the jobs that are still as they were at the given moment
     */
    ResponseEntity<byte[]> confirmAndRun(
            PageContext context,
            Function<Moment, Confirmation> question,
            String description,
            Function<Impact, String> action) {
        if (!context.field(Confirmation.IMPACT_FIELD).isEmpty()) {
            Impact confirmed = Impact.parse(context.field(Confirmation.IMPACT_FIELD));
            Optional<FormAnswer> answer = once(context, () -> {
                Impact current = question.apply(confirmed.moment()).impact();
                return current.exceeds(confirmed)
                        ? Optional.empty()
                        : Optional.of(audited(
                                context, description, () -> action.apply(current) + leftAlone(current, confirmed)));
            });
            if (answer.isPresent()) {
                return PageRenderer.redirect(context, answer.get());
            }
            context.reject(
                    Confirmation.IMPACT_FIELD,
                    "Nothing was changed, because more jobs are affected than you confirmed. Check the new numbers.");
        }
        Confirmation confirmation = question.apply(previews.now());
        return confirmation.button().isEmpty()
                ? PageRenderer.redirect(context, confirmation.question())
                : PageRenderer.page(HttpStatus.OK, context, "confirmation", confirmation);
    }

    private static String leftAlone(Impact current, Impact confirmed) {
        return current.jobs() >= confirmed.jobs() || confirmed.isPartial()
                ? ""
                : " " + TextValues.plural(confirmed.jobs() - current.jobs(), "job")
                        + " had moved on since you were asked.";
    }

    private static FormAnswer audited(PageContext context, String description, Supplier<String> action) {
        return new FormAnswer(context.returnPath(), context.audit().of(description, action));
    }

    private Optional<FormAnswer> once(PageContext context, Supplier<Optional<FormAnswer>> action) {
        String token = context.field(PageContext.TOKEN_FIELD);
        if (token.isEmpty()) {
            return action.get();
        }
        // All forms of a page share its token, and the user may change a form and send it again.
        String key = Hashes.sha256(JsonMapper.shared()
                .writeValueAsBytes(List.of(
                        token,
                        context.caller().name(),
                        context.request().getPathInfo(),
                        context.ownFields(),
                        context.field(Confirmation.IMPACT_FIELD))));
        FormAnswer unsure = new FormAnswer(
                context.returnPath(),
                "This form was sent before, and its action may still be running or have been cut short. Check the result before you try again.");
        return sentForms.once(key, unsure, action);
    }
}
